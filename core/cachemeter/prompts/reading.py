"""Telling what pasted or uploaded text is: a prompt, a request body, or several bodies."""

import json
import math
import re
from typing import Any, NamedTuple

from cachemeter.common.errors import InputError
from cachemeter.prompts.bodies import Request, is_request
from cachemeter.prompts.curl import models_in_urls, posted_data
from cachemeter.prompts.segments import Keys

_SPACE = re.compile(r"[\s\ufeff]*+")
# A body copied from a chat or a file may bring a code fence or a comment with it.
_PREAMBLE = re.compile(r"[\s\ufeff]*+(?:(?:```|//|#)[^\r\n]*+\s*+){0,3}")
_ENDING = re.compile(r"(?:```\s*)?")
_BODY_KEY = r"model|modelId|messages|contents|system|systemInstruction|max_tokens|tools|role"
_LOOKS_LIKE_BODY = re.compile(rf"""(?:\[\s*+)?\{{\s*+["'](?:{_BODY_KEY})["']\s*+:""")
_HAS_TURNS = re.compile(r"""["'](?:role|parts|input|messages)["']\s*+:""")
_USAGE = r"prompt_tokens|input_tokens|inputTokens|promptTokenCount|input_length"
_USAGE_FIELD = re.compile(rf'"(?:{_USAGE})"\s*+:\s*+\d')
_USAGE_HEADER = re.compile(rf'[\w ",;\t.]{{0,2000}}[,;\t]"?(?:{_USAGE})"?[,;\t]')
_BATCH_KEYS = ("body", "params", "request")


class Given(NamedTuple):
    """A request, and where it is in its text: in the JSON at `offset`, by way of `keys`."""

    request: Request
    offset: int = 0
    keys: Keys = ()


def read_requests(text: str, source: str) -> list[Given]:
    """Bodies may come alone, in a JSON list, one after another, or in curl commands."""
    if found := _in_curl(text, source) or _in_json(text, source):
        return found
    if _is_usage_log(text):
        raise InputError(
            f"{source} looks like a request log, not a prompt. Open it on the Logs page, "
            "or with cachemeter logs."
        )
    return [Given(text)]


def _is_usage_log(text: str) -> bool:
    """Records of token counts and nothing else. A prompt that quotes some has prose too."""
    bare = text.strip()
    if bare.startswith(("{", "[")) and bare.endswith(("}", "]")):
        try:
            end = _DECODER.raw_decode(bare)[1]
        except (ValueError, RecursionError):
            return False
        only_records = all(line.startswith("{") for line in bare[end:].strip().splitlines())
        return only_records and bool(_USAGE_FIELD.search(bare))
    separators = (re.search(r"[,;\t]", line) for line in bare.splitlines())
    return bool(_USAGE_HEADER.match(bare)) and "\n" in bare and all(separators)


def _in_curl(text: str, source: str) -> list[Given]:
    found = []
    for data in posted_data(text):
        if data.text.startswith("@"):
            raise InputError(f"{source} is a curl command that posts a file. Give that file.")
        if not data.text and text.startswith(("'", '"'), data.offset):
            raise InputError(f"{source} is a curl command whose data has no closing quote.")
        for given in _in_json(data.text, f"The data in {source[0].lower()}{source[1:]}"):
            found.append(given._replace(offset=text.find(data.text[given.offset], data.offset)))
    models = models_in_urls(text) if found else []
    if len(models) != len(found):
        return found
    return [
        given._replace(request=model | given.request) if isinstance(given.request, dict) else given
        for given, model in zip(found, models, strict=True)
    ]


def _finite(number: str) -> float:
    """Python reads NaN and Infinity, which no provider accepts and no JSON result can hold."""
    if not math.isfinite(value := float(number)):
        raise ValueError(number)
    return value


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _in_json(text: str, source: str) -> list[Given]:
    found: list[Given] = []
    position = _skip(_PREAMBLE, text, 0)
    is_bare = position == _skip(_SPACE, text, 0)
    while text.startswith(("{", "["), position):
        try:
            value, end = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            # Reading a broken body as prose would give figures that look right and are not.
            is_body = is_bare and _LOOKS_LIKE_BODY.match(text, position) and _HAS_TURNS.search(text)
            if found or is_body:
                raise _broken(error, source) from None
            break
        if not (requests := _requests_in(value, position)):
            if found:
                line = text.count("\n", 0, position) + 1
                raise InputError(f"{source} has JSON at line {line} that is not a request body.")
            break
        found += requests
        position = _skip(_SPACE, text, end)
    return found if found and _ENDING.fullmatch(text, position) else []


def _requests_in(value: Any, offset: int) -> list[Given]:
    if is_request(value):
        return [Given(value, offset)]
    if isinstance(value, dict):
        wrapped = [key for key in _BATCH_KEYS if isinstance(value.get(key), dict)]
        return [Given(value[key], offset, (key,)) for key in wrapped[:1] if is_request(value[key])]
    are_requests = isinstance(value, list) and all(map(is_request, value))
    return [Given(item, offset, (i,)) for i, item in enumerate(value)] if are_requests else []


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    skipped = pattern.match(text, position)
    return skipped.end() if skipped else position


def _broken(error: Exception, source: str) -> InputError:
    if not isinstance(error, json.JSONDecodeError):
        return InputError(
            f"{source} nests too deeply, or holds NaN, Infinity or too long a number."
        )
    return InputError(
        f"{source} looks like a request body, but is not valid JSON at line {error.lineno}, "
        f"column {error.colno}: {error.msg.removesuffix(' at')}."
    )
