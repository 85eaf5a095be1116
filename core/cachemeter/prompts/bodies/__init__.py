"""Laying a request out in its provider's prefix order. A new provider is a module and a line."""

from collections.abc import Sequence

from cachemeter.common.errors import InputError
from cachemeter.prompts.bodies.anthropic import Anthropic
from cachemeter.prompts.bodies.bedrock import Bedrock
from cachemeter.prompts.bodies.dialect import Body, Dialect
from cachemeter.prompts.bodies.gemini import Gemini
from cachemeter.prompts.bodies.openai_chat import OpenAIChat
from cachemeter.prompts.bodies.openai_responses import OpenAIResponses
from cachemeter.prompts.bodies.plain import PlainMessages, PlainText
from cachemeter.prompts.bodies.prompt import Prompt, Request

__all__ = ["Prompt", "Request", "is_request", "lay_out", "lay_out_all"]

# The most particular first: nearly any body with messages could be OpenAI's chat.
_DIALECTS = (Gemini(), Bedrock(), Anthropic(), OpenAIChat(), OpenAIResponses())
_TEXT, _MESSAGES = PlainText(), PlainMessages()


def lay_out(request: Request) -> Prompt:
    """A prompt's text, a list of messages or a request body, as segments."""
    return lay_out_all([request])[0]


def lay_out_all(requests: Sequence[Request]) -> list[Prompt]:
    """Requests that are to be compared, and so are read in one format."""
    if all(isinstance(request, str) for request in requests):
        return [Prompt.of({"prompt": request}, _TEXT) for request in requests]
    bodies = [_as_body(request) for request in requests if not isinstance(request, str)]
    if len(bodies) < len(requests):
        raise InputError("Some of these are request bodies and some plain text. Give one kind.")
    own = [_dialect_of(body) for body in bodies]
    if len({dialect.turns_key for dialect in own}) > 1:
        names = " and ".join(dict.fromkeys(dialect.name for dialect in own))
        raise InputError(f"These requests are in different formats ({names}). Give one kind.")
    is_plain = all(isinstance(r, list) and all(map(_is_plain_message, r)) for r in requests)
    dialect = _MESSAGES if is_plain else min(own, key=_DIALECTS.index)
    try:
        return [Prompt.of(body, dialect) for body in bodies]
    except RecursionError:
        raise InputError("The request body nests too deeply.") from None


def is_request(value: object) -> bool:
    """Whether parsed JSON is a request body or a list of messages, and not just some JSON."""
    if isinstance(value, list):
        return bool(value) and all(_is_message(item) for item in value)
    if not isinstance(value, dict):
        return False
    if "messages" in value and not value.keys() & {"model", "modelId", "max_tokens"}:
        return isinstance(value["messages"], list) and is_request(value["messages"])
    return any(dialect.recognises(value) for dialect in _DIALECTS)


def _is_message(item: object) -> bool:
    keys = item.keys() if isinstance(item, dict) else set()
    has_role = "role" in keys and keys & {"content", "parts", "tool_calls"}
    return bool(has_role or ("type" in keys and keys & {"call_id", "summary"}))


def _is_plain_message(item: object) -> bool:
    return (
        isinstance(item, dict)
        and item.keys() == {"role", "content"}
        and isinstance(item["content"], str)
    )


def _as_body(request: list[object] | Body) -> Body:
    if isinstance(request, dict):
        return request
    keys = {key for item in request if isinstance(item, dict) for key in item}
    is_responses = keys & {"call_id", "summary"}
    return {"contents" if "parts" in keys else "input" if is_responses else "messages": request}


def _dialect_of(body: Body) -> Dialect:
    for dialect in _DIALECTS:
        if dialect.recognises(body):
            return dialect
    raise InputError(
        "This is not a request body: it has no messages, input or contents. OpenAI, Anthropic, "
        "Gemini and Bedrock Converse bodies are read."
    )
