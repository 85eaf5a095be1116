"""A time counts only if both sides gave the same answer."""

from collections.abc import Mapping
from math import isclose


class DisagreementError(Exception):
    pass


def agree(ours: object, theirs: object, where: str, tolerance: float = 1e-9) -> None:
    """Whole numbers and text must be equal, and fractions within the relative tolerance."""
    if isinstance(theirs, Mapping | list | tuple) and not theirs:
        raise DisagreementError(f"{where}: there is nothing to compare")
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        if unshared := ours.keys() ^ theirs.keys():
            raise DisagreementError(f"{where}: only one side has {min(map(str, unshared))}")
        for key in ours:
            agree(ours[key], theirs[key], f"{where}, {key}", tolerance)
    elif isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        agree(dict(enumerate(ours)), dict(enumerate(theirs)), where, tolerance)
    elif ours != theirs and not _are_close(ours, theirs, tolerance):
        raise DisagreementError(f"{where}: {ours!r} against {theirs!r}")


def _are_close(ours: object, theirs: object, tolerance: float) -> bool:
    return (
        isinstance(ours, int | float)
        and isinstance(theirs, int | float)
        and (isinstance(ours, float) or isinstance(theirs, float))
        and isclose(ours, theirs, rel_tol=tolerance)
    )
