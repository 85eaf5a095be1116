"""One module for each log format. A module's `FORMAT` or `FORMATS` is found without listing it."""

import pkgutil
from functools import cache
from importlib import import_module

from cachemeter.logs.formats.base import Format


@cache
def known_formats() -> list[Format]:
    found: list[Format] = []
    for entry in pkgutil.iter_modules(__path__):
        names = vars(import_module(f"{__name__}.{entry.name}"))
        found += [names["FORMAT"]] if "FORMAT" in names else names.get("FORMATS", [])
    return sorted(found, key=lambda log_format: -log_format.priority)
