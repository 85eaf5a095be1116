"""What every kind of log gives a replay, and the account of the rows that it left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.formatting import counted
from cachemeter.logs.loading.report import MAX_LISTED_REJECTIONS, Rejection
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.traffic import Reuse

Kind = Literal["block_trace", "prompts", "usage"]
# Called with the share of a step that is done, and the step's name.
Progress = Callable[[float, str], None]


def quietly(share: float, step: str) -> None:
    """The progress callback of a caller who wants none."""


@dataclass
class Reading:
    rejected_rows: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    """The first `MAX_LISTED_REJECTIONS` of them."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Sound rows that are not replayed, by the reason."""
    file_notes: list[str] = field(default_factory=list)

    def reject(self, file: str, line: int, reason: str) -> None:
        self.rejected_rows += 1
        if len(self.rejections) < MAX_LISTED_REJECTIONS:
            self.rejections.append(Rejection(file, line, reason))

    @property
    def notes(self) -> list[str]:
        notes = list(self.file_notes)
        if self.rejections:
            first = self.rejections[0]
            notes.append(
                f"{counted(self.rejected_rows, 'row')} could not be read. The first is "
                f"{quoted_path(first.file)}, line {first.line}: {first.reason}"
            )
        left_out = self.left_out.items()
        return notes + [
            f"Left out: {counted(rows, 'row')} {why}." for why, rows in left_out if rows
        ]

    def nothing_read(self) -> InputError:
        return InputError(" ".join(["There is no request to replay.", *self.notes]))


class ReplayLog:
    """A log that has been read, and can be replayed under any options."""

    kind: ClassVar[Kind]
    reading: Reading

    def reuse(self, options: ReplayOptions, progress: Progress) -> Reuse:
        raise NotImplementedError
