"""`cachemeter app`: the pages and the HTTP API, on one port."""

import re
import socket
from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import RateCardOption
from cachemeter.cli.logs.load_options import loads_logs
from cachemeter.common.errors import InputError, quoted

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs

commands = typer.Typer()

_LOOPBACK = ["127.0.0.1", "localhost", "::1"]
_EVERY_ADDRESS = ("0.0.0.0", "::")
_NAME = r"[\w*-]{1,63}(\.[\w*-]{1,63})*\.?|[\da-fA-F.]*(:[\da-fA-F.]*){2,}"


def _host_name(text: str) -> str:
    """Checked before any log is loaded. A blank address would listen on every network."""
    name = text.strip().removeprefix("[").removesuffix("]")
    if not re.fullmatch(_NAME, name, re.ASCII):
        raise InputError(
            f"{quoted(text)} is not a host. Give `--host` and `--allow-host` a name or an address, "
            "such as cachemeter.example.com, with no scheme, port or path."
        )
    return name


@commands.command("app")
@loads_logs
def serve(
    logs: "Logs | None" = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[
        str, typer.Option(callback=_host_name, help="The address to listen on.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            callback=lambda names: list(map(_host_name, names or ())),
            metavar="NAME",
            help="Another name that visitors reach the server by.",
        ),
    ] = None,
    rate_card: RateCardOption = None,
    max_prompt_kib: Annotated[
        int, typer.Option(min=1, max=8192, help="The most text in one analysis over HTTP.")
    ] = 64,
    analyses_per_minute: Annotated[
        int, typer.Option(min=1, max=10**9, help="The most analyses for one HTTP client.")
    ] = 30,
) -> None:
    """Start the app and its HTTP API."""
    from cachemeter.api import served
    from cachemeter.pricing.book import PriceBook

    book = PriceBook.open(rate_card)
    served.install(served.Served(logs, book, max_prompt_kib * 1024, analyses_per_minute))
    _check_port_is_free(host, port)

    from cachemeter.ui import server

    own_name = [] if host in _EVERY_ADDRESS else [host]
    shown = f"[{host}]" if ":" in host else host
    print(f"Cachemeter is at http://{shown if own_name else 'localhost'}:{port}", flush=True)
    server.serve(host, port, [*_LOOPBACK, *own_name, *(allow_host or [])])


def _check_port_is_free(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {error.strerror}. "
            "Choose another with --port or --host."
        ) from None
