"""`cachemeter replay`: the hit rate and bill that a log would get under another cache."""

from pathlib import Path
from typing import Annotated

import typer

from cachemeter.cli.console import (
    JsonFlag,
    LogPaths,
    RateCardOption,
    flag_for,
    option,
    print_json,
    sources,
)
from cachemeter.cli.long_runs import progress_bar
from cachemeter.common.errors import InputError, fields_named, quoted

commands = typer.Typer()


@commands.command()
def replay(
    paths: LogPaths,
    ttl: Annotated[
        list[str] | None, option("TIME", "A lifetime to try, such as 5m. Repeatable.")
    ] = None,
    capacity: Annotated[
        list[str] | None, option("TOKENS", "An LRU capacity to try, such as 2M. Repeatable.")
    ] = None,
    capacity_gib: Annotated[
        list[str] | None, option("GIB", "The same in GiB; needs --bytes-per-token.")
    ] = None,
    bytes_per_token: Annotated[
        str | None, option("N", "The KV cache that one token takes, to show GiB.")
    ] = None,
    block_size: Annotated[
        str | None, option("N", "Tokens in a block: by default 512 in a trace, 1 for prompts.")
    ] = None,
    warmup: Annotated[
        str | None, option("SHARE", "Let the first requests, such as 10%, only fill the cache.")
    ] = None,
    separate_by: Annotated[
        list[str] | None, option("key|project", "Give each its own cache, as models have.")
    ] = None,
    time_unit: Annotated[
        str | None, option("s|ms|us|ns", "Of times that count from the start of the log.")
    ] = None,
    model: Annotated[
        str | None, option("NAME", "Bill every request as this model, not as logged.")
    ] = None,
    fix: Annotated[
        list[str] | None, option("RANK|all", "Replay again with that divergence fixed.")
    ] = None,
    rate_card: RateCardOption = None,
    mapping: Annotated[
        Path | None, option("FILE", "Saved column mappings, for a table of usage.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the hit rate and bill that a log would get under another cache."""
    from cachemeter.replays.run import replay as run

    ranks = _ranks(fix or [])
    with fields_named(_flag), progress_bar() as progress:
        result = run(
            sources(paths),
            ttl=ttl or (),
            capacity=capacity or (),
            capacity_gib=capacity_gib or (),
            bytes_per_token=bytes_per_token,
            block_size=block_size,
            warmup=warmup,
            separate_by=separate_by or (),
            time_unit=time_unit,
            model=model,
            rate_card=rate_card,
            mapping=mapping,
            progress=progress,
        )
        is_clean = result.log.kind == "prompts" and not result.divergences
        is_wanted = ranks or (fix and not is_clean)
        fixed = result.with_fix(*ranks, progress=progress) if is_wanted else None
    if as_json:
        print_json(result.to_dict() | ({"fix": fixed.to_dict()} if fixed else {}))
    else:
        from cachemeter.cli.replay_text import print_replay

        print_replay(result, fixed)


def _ranks(given: list[str]) -> list[int]:
    for text in given:
        if text != "all" and not (text.isdecimal() and len(text) < 10):
            raise InputError(f"`--fix` takes a rank such as 1, or all, not {quoted(text)}.")
    return [] if "all" in given else [int(text) for text in given]


def _flag(field: str) -> str:
    return flag_for(field.partition("[")[0])
