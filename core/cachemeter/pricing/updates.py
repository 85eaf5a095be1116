"""A newer price list than the bundled one, fetched only when the user asks."""

import json
import os
from datetime import UTC, datetime
from functools import cache
from http.client import HTTPException
from pathlib import Path

import genai_prices
from genai_prices.data_snapshot import DataSnapshot, get_snapshot, set_custom_snapshot
from genai_prices.types import _providers_from_raw
from genai_prices.units import UnitRegistry
from genai_prices.update_prices import DEFAULT_UPDATE_URL

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.common.files import MIB, refuse_over, write_file

MAX_PRICE_LIST_BYTES = 32 * MIB


@cache
def snapshot() -> DataSnapshot:
    """The list that the user last fetched, or else the bundled one."""
    path = _saved_path()
    saved = None
    if path.exists():
        try:
            saved = _parse(path.read_bytes(), datetime.fromtimestamp(path.stat().st_mtime, UTC))
        except (OSError, ValueError):
            raise InputError(
                f"The fetched prices in {quoted_path(path)} cannot be read. "
                "Run “cachemeter prices --reset” to go back to the bundled ones."
            ) from None
    set_custom_snapshot(saved)
    return get_snapshot()


def edition() -> str:
    current = snapshot()
    if current.from_auto_update:
        return f"genai-prices, fetched {current.timestamp:%Y-%m-%d}"
    return f"genai-prices {genai_prices.__version__}"


def list_address(url: str | None) -> str:
    """A blank mirror, as from an unset variable, must not send the request elsewhere."""
    if url is not None and not url.lower().startswith(("https://", "http://", "file://")):
        raise InputError(
            f"`--url` must start with https://, http:// or file://, not {quoted(url)}."
        )
    return url or DEFAULT_UPDATE_URL


def update_prices(url: str | None = None) -> None:
    """Fetch and keep the current list. On any failure the prices in use stay as they are."""
    from urllib.request import urlopen

    address = list_address(url)
    try:
        with urlopen(address, timeout=20) as response:
            data = response.read(MAX_PRICE_LIST_BYTES + 1)
        refuse_over(len(data), MAX_PRICE_LIST_BYTES, "the download")
        if _model_count(_parse(data, datetime.now(UTC))) < _model_count(snapshot()) / 2:
            raise ValueError("the download lacks most models")
        _saved_path().parent.mkdir(parents=True, exist_ok=True)
        write_file(_saved_path(), data)
    except (OSError, ValueError, HTTPException) as error:
        cause = str(getattr(error, "reason", error)).rstrip(".")
        raise InputError(f"The update failed, so the prices are unchanged: {cause}.") from None
    snapshot.cache_clear()


def reset_prices() -> None:
    try:
        _saved_path().unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot remove {quoted_path(_saved_path())}: {error.strerror}.") from None
    snapshot.cache_clear()


def _saved_path() -> Path:
    folder = os.environ.get("CACHEMETER_PRICES_DIR") or Path.home() / ".cache" / "cachemeter"
    # Named by version, so that an old download never hides the list in a newer install.
    return Path(folder) / f"prices-{genai_prices.__version__}.json"


def _parse(data: bytes, fetched: datetime) -> DataSnapshot:
    try:
        document = json.loads(data)
        registry = UnitRegistry(document["units"])
        providers = _providers_from_raw(document["providers"], registry)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("the download is not a genai-prices list") from None
    return DataSnapshot(providers, from_auto_update=True, timestamp=fetched, _registry=registry)


def _model_count(prices: DataSnapshot) -> int:
    return sum(len(provider.models) for provider in prices.providers)
