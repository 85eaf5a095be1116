"""What a user can tell a load about their files, and the mapping file that keeps it."""

import json
import tomllib
from typing import Literal, Self

from pydantic import Field, field_validator

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.common.files import MIB, StrPath, read_text
from cachemeter.common.validation import Checked


class LoadOptions(Checked):
    version: Literal[1] = 1
    date_order: Literal["day-first", "month-first"] | None = None
    decimal_mark: Literal["dot", "comma"] | None = None
    overlap: Literal["same", "separate"] | None = None
    """Whether a usage export holds the same traffic as other logs of its days and models."""
    assume_model: str | None = None
    """The model to price rows as, where they name none."""
    columns: dict[str, str] = Field(default_factory=dict)
    """For a table in no known format: the column that holds each field. Blank is none."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """For a model's name in the log, the model to price it as."""

    @field_validator("date_order", "decimal_mark", "overlap", mode="before")
    @classmethod
    def _in_any_case(cls, answer: object) -> object:
        return (answer.strip().lower() or None) if isinstance(answer, str) else answer

    @field_validator("columns", "aliases")
    @classmethod
    def _is_unicode(cls, pairs: dict[str, str]) -> dict[str, str]:
        for text in (*pairs, *pairs.values()):
            if any("\ud800" <= character <= "\udfff" for character in text):
                raise InputError(f"{quoted(text)} is not valid text.")
        return pairs

    def updated(self, other: "LoadOptions") -> Self:
        """These options, except where `other` says something."""
        return self.model_copy(
            update=other.model_dump(exclude_none=True)
            | {"columns": self.columns | other.columns, "aliases": self.aliases | other.aliases}
        )

    def to_toml(self) -> str:
        lines = []
        for name, value in self.model_dump(exclude_none=True).items():
            if not isinstance(value, dict):
                lines.append(f"{name} = {_toml(value)}")
            elif value:
                lines += ["", f"[{name}]", *(f"{_toml(k)} = {_toml(v)}" for k, v in value.items())]
        return "\n".join(lines) + "\n"


def load_mapping(path: StrPath) -> LoadOptions:
    return parse_mapping(read_text(path, MIB), str(path))


def parse_mapping(text: str, file_name: str) -> LoadOptions:
    try:
        return LoadOptions.check(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        reason = str(error).replace("`", "").rstrip(".")
        raise InputError(f"{quoted_path(file_name)} is not a mapping file: {reason}.") from None


def _toml(value: object) -> str:
    """JSON's strings are TOML's, but for the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
