"""What a load found, kept and left out."""

from dataclasses import asdict, dataclass, field
from typing import Any

from cachemeter.common.formatting import counted

MAX_LISTED_REJECTIONS = 1_000


@dataclass(frozen=True)
class FileRead:
    file: str
    format: str
    rows_read: int
    rejected_rows: int


@dataclass(frozen=True)
class SkippedFile:
    file: str
    reason: str


@dataclass(frozen=True)
class Rejection:
    file: str
    line: int
    """In a JSON document or a Parquet file, the record's number."""
    reason: str


@dataclass(frozen=True)
class ModelMatch:
    name: str | None
    priced_as: str | None
    rows: int


@dataclass(frozen=True)
class Unpriced:
    name: str | None
    reason: str
    rows: int
    tokens: int | None


@dataclass(frozen=True)
class TableLayout:
    """A table in no known format: its columns, and the field that each was read as."""

    file: str
    columns: tuple[str, ...]
    fields: dict[str, str]
    examples: dict[str, str]
    """The first value in each column, where it is short and so is no prompt."""


@dataclass
class LoadReport:
    """Rows read = kept + duplicates + rejected + not requests."""

    files: list[FileRead] = field(default_factory=list)
    skipped_files: list[SkippedFile] = field(default_factory=list)
    kept_rows: int = 0
    duplicate_rows: int = 0
    not_request_rows: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    """The first `MAX_LISTED_REJECTIONS` of them."""
    models: list[ModelMatch] = field(default_factory=list)
    unpriced: list[Unpriced] = field(default_factory=list)
    """Rows with neither a reported cost nor a catalogue one."""
    tables: list[TableLayout] = field(default_factory=list)
    overlap_notes: list[str] = field(default_factory=list)
    reading_notes: list[str] = field(default_factory=list)
    pricing_notes: list[str] = field(default_factory=list)

    @property
    def rows_read(self) -> int:
        return sum(file.rows_read for file in self.files)

    @property
    def rejected_rows(self) -> int:
        return sum(file.rejected_rows for file in self.files)

    @property
    def unpriced_rows(self) -> int:
        return sum(group.rows for group in self.unpriced)

    @property
    def formats(self) -> list[str]:
        return list(dict.fromkeys(file.format for file in self.files))

    @property
    def distinct_tables(self) -> list[TableLayout]:
        """The first file of each set of columns."""
        return list({table.columns: table for table in reversed(self.tables)}.values())[::-1]

    @property
    def sentence(self) -> str:
        parts = {
            "kept": self.kept_rows,
            "duplicate" if self.duplicate_rows == 1 else "duplicates": self.duplicate_rows,
            "rejected": self.rejected_rows,
            "not a request"
            if self.not_request_rows == 1
            else "not requests": self.not_request_rows,
        }
        fates = ", ".join(f"{rows:,} {fate}" for fate, rows in parts.items() if rows)
        # A file that mixes formats is listed once for each.
        files = len({file.file for file in self.files})
        read = f"Read {counted(self.rows_read, 'row')} from {counted(files, 'file')}"
        if self.kept_rows == self.rows_read:
            return f"{read}, and kept them all." if self.kept_rows > 1 else f"{read}."
        return f"{read}: {fates}."

    @property
    def notes(self) -> list[str]:
        """Sentences that a reader of any total should see."""
        skipped = [entry.reason for entry in self.skipped_files[:3]]
        if more := len(self.skipped_files[3:]):
            skipped.append(f"{counted(more, 'more file')} could not be read.")
        return [*self.overlap_notes, *skipped, *self.reading_notes, *self.pricing_notes]

    def to_dict(self) -> dict[str, Any]:
        listed = {name: v for name, v in asdict(self).items() if not name.endswith("_notes")}
        for table in listed["tables"]:
            del table["examples"]
        totals = ("rows_read", "rejected_rows", "unpriced_rows", "formats", "notes")
        return {name: getattr(self, name) for name in totals} | listed
