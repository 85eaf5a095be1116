"""From a model's name, as a log or a person spells it, to its listing in the catalogue."""

import re
from collections.abc import Iterator

from genai_prices import types
from genai_prices.data_snapshot import find_provider_by_id

from cachemeter.pricing.catalogue import ONLY_OPENAI, Listing, providers

_BEDROCK_ID = re.compile(
    r"(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|cohere|deepseek|openai|qwen|xai|zai|"
    r"moonshot(?:ai)?|minimax|google|nvidia|writer|ai21)\.[a-z]"
)
_WRAPPING = re.compile(r"^arn:aws[^/]*/|^(?:.*/)?models/(?=gemini|gemma)|\[\w+\]$")
_FINE_TUNE = re.compile(r"ft:[^:]+")
# Parts of a name that pick a snapshot or a region of a model, and not another model.
_SNAPSHOT = re.compile(r"\d{4}-\d\d-\d\d|\b\d\d-(?:\d\d|20\d\d)\b|\bv\d(?::\d)?\b|\b\d{3,8}\b")
_HARMLESS_WORDS = frozenset({"latest", "preview", "exp", "us", "eu", "apac", "au", "jp", "ca"})


def find_listing(name: str, provider_hint: str | None = None) -> Listing | None:
    """The listing that `name` stands for. A name that merely starts like one is not a match."""
    for provider, reference in _candidates(name.strip().lower(), provider_hint):
        own = next((info for info in provider.models if info.id.lower() == reference), None)
        info = own or provider.find_model(reference, all_providers=providers())
        if info and (own or _names_same_model(reference, info)):
            return Listing(provider, info)
    return None


def _candidates(name: str, provider_hint: str | None) -> Iterator[tuple[types.Provider, str]]:
    name = _WRAPPING.sub("", name)
    if fine_tune := _FINE_TUNE.match(name):
        name, provider_hint = fine_tune[0], provider_hint or "openai"
    prefix, _, rest = name.partition("/")
    prefixed = find_provider_by_id(providers(), prefix) if rest else None
    hinted = find_provider_by_id(providers(), provider_hint) if provider_hint else None
    if hinted:
        # Another provider's price for the same model would be a plausible wrong number.
        yield hinted, name
        if prefixed:
            yield hinted, rest
    elif prefixed:
        yield prefixed, rest
        yield prefixed, name
    elif _BEDROCK_ID.match(name):
        yield from _candidates(name, "aws")
    else:
        for provider in providers():
            if provider.model_match and provider.model_match.is_match(name):
                yield provider, name
        if ONLY_OPENAI.match(name):
            yield from _candidates(name, "openai")


def _names_same_model(reference: str, info: types.ModelInfo) -> bool:
    spellings = [info.id]
    for clause in _leaves(info.match):
        if not isinstance(clause, types.ClauseRegex):
            spellings += vars(clause).values()
        elif matched := re.search(clause.regex, reference):
            spellings.append(matched[0])
    words = _words(reference) - _HARMLESS_WORDS
    return any(words <= _words(spelling.lower()) for spelling in spellings)


def _leaves(clause: types.MatchLogic) -> Iterator[types.MatchLogic]:
    if isinstance(clause, types.ClauseOr | types.ClauseAnd):
        for part in clause.or_ if isinstance(clause, types.ClauseOr) else clause.and_:
            yield from _leaves(part)
    else:
        yield clause


def _words(name: str) -> set[str]:
    """A name's words, with a version such as 4-5 or 4.5 as one word."""
    bare = re.sub(r"(?<=\d)-(?=\d\b)", ".", _SNAPSHOT.sub("", name))
    return set(re.findall(r"\d+(?:\.\d+)*[a-z]*|[a-z]+", bare))
