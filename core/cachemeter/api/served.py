"""What the command line gave the server, which every visitor and HTTP client shares."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cachemeter.pricing.book import PriceBook

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs


@dataclass(frozen=True)
class Served:
    logs: "Logs | None" = None
    book: PriceBook = field(default_factory=PriceBook)
    max_prompt_bytes: int = 64 * 1024
    analyses_per_minute: int = 30


_served = Served()


def current() -> Served:
    return _served


def install(served: Served) -> None:
    global _served
    _served = served
