"""A month of invented traffic: who calls which model, when, and what the cache does for them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

START = datetime(2026, 11, 1, tzinfo=UTC)
DAYS = 30
BAD_DEPLOY = datetime(2026, 11, 19, 10, 20, tzinfo=UTC)
KEY_DELETED = datetime(2026, 11, 12, tzinfo=UTC)
LIFETIME = timedelta(minutes=5)

_HOURLY = [2, 2, 3, 6, 10, 14, 16, 16, 13, 15, 17, 16, 13, 10, 8, 6, 5, 4, 3, 2, 2, 1, 1, 1]
_BY_WEEKDAY = [1.15, 1.2, 1.2, 1.15, 1.0, 0.5, 0.4]


@dataclass(frozen=True)
class Route:
    name: str
    upstream: str
    usd_per_million: tuple[float, float, float, float]
    """Input, cache read, cache write and output."""
    ms_per_token: float
    minimum_tokens: int | None = None
    """None on a route with no cache."""
    reports_writes: bool = False
    step_tokens: int = 1


@dataclass(frozen=True)
class Workload:
    key: str | None
    project: str | None
    route: Route
    client: str
    feature: str
    sessions_a_day: float
    requests_a_session: int
    prefix_tokens: int
    new_tokens: int
    output_tokens: int
    streamed_share: float


@dataclass(frozen=True)
class Call:
    workload: Workload
    at: datetime
    session: int
    failed: bool
    input_tokens: int
    read_tokens: int
    written_tokens: int


OPUS = Route(
    "Anthropic/claude-opus-4-6", "anthropic/claude-opus-4-6", (5, 0.5, 6.25, 25), 19, 4096, True
)
SONNET = Route(
    "Anthropic/claude-sonnet-4-6", "anthropic/claude-sonnet-4-6", (3, 0.3, 3.75, 15), 14, 1024, True
)
HAIKU = Route(
    "Anthropic/claude-haiku-4-5", "anthropic/claude-haiku-4-5", (1, 0.1, 1.25, 5), 8, 4096, True
)
GPT = Route("OpenAI/gpt-5.4", "openai/gpt-5.4", (2.5, 0.25, 2.5, 15), 12, 1024, step_tokens=128)
FLASH = Route("Google/gemini-2.5-flash", "google/gemini-2.5-flash", (0.3, 0.03, 0.3, 2.5), 5, 2048)
OSS = Route(
    "IntelligentInference/gpt-oss-120b(Global)", "openai/gpt-oss-120b", (0.039, 0, 0, 0.18), 7
)

SUPPORT = Workload(
    "support-chat-prod",
    "Support",
    SONNET,
    "Anthropic/Python 2.25.0",
    "answer",
    27,
    8,
    21_000,
    700,
    260,
    0.95,
)
AGENT = Workload(
    "coding-agent",
    "Engineering",
    OPUS,
    "coding-agent/3.2",
    "code_change",
    6,
    16,
    11_000,
    2_100,
    420,
    1,
)
CONTRACTS = Workload(
    "contract-review",
    "Legal",
    SONNET,
    "Anthropic/JS 1.40.0",
    "clause_check",
    4,
    3,
    0,
    34_000,
    800,
    0,
)
BYOK = Workload(
    "translator-byok",
    "Website",
    FLASH,
    "google-genai/3.12.0",
    "translate",
    7,
    8,
    6_200,
    800,
    700,
    0.5,
)
DELETED = Workload(
    "pilot", "Support", HAIKU, "OpenAI/Python 1.51.0", "triage", 14, 3, 900, 350, 60, 0.3
)
WORKLOADS = (
    SUPPORT,
    AGENT,
    CONTRACTS,
    BYOK,
    DELETED,
    Workload(
        "docs-search-prod",
        "Website",
        GPT,
        "OpenAI/JS 6.9.0",
        "search",
        17,
        6,
        7_400,
        2_300,
        310,
        0.9,
    ),
    Workload(
        "checkout-summariser-prod",
        "Assistant",
        OSS,
        "OpenAI/Python 1.51.0",
        "ticket_summary",
        40,
        2,
        1_300,
        900,
        140,
        0.6,
    ),
    Workload(None, None, OSS, "curl/8.11.1", "playground", 5, 2, 0, 90, 120, 0.2),
)


def calls(random: Random, *, healthy: bool, scale: float) -> list[Call]:
    """Every request of the month, oldest first."""
    made: list[Call] = []
    for workload in WORKLOADS:
        if healthy and workload is CONTRACTS:
            continue
        starts = list(_session_starts(random, workload.sessions_a_day * scale))
        if workload is AGENT:
            for session, start in enumerate(starts):
                made += _conversation(random, session, start, healthy=healthy)
        else:
            made += _shared_prefix(random, workload, starts, healthy=healthy)
    end = START + timedelta(days=DAYS)
    return sorted((call for call in made if call.at < end), key=lambda call: call.at)


def around(random: Random, median: float, spread: float = 0.45) -> int:
    return max(1, round(random.lognormvariate(math.log(median), spread)))


def _session_starts(random: Random, a_day: float) -> Iterator[datetime]:
    for day in range(DAYS):
        midnight = START + timedelta(days=day)
        expected = a_day * _BY_WEEKDAY[midnight.weekday()] * (0.92 + day / 180)
        for hour in random.choices(range(24), _HOURLY, k=around(random, expected, 0.1)):
            yield midnight + timedelta(hours=hour, milliseconds=random.randrange(3_600_000))


def _shared_prefix(
    random: Random, workload: Workload, starts: list[datetime], *, healthy: bool
) -> Iterator[Call]:
    """Requests that share a system prompt, which stays cached while it is in use."""
    arrivals = []
    for session, at in enumerate(starts):
        for _ in range(around(random, workload.requests_a_session)):
            arrivals.append((at, session))
            at += timedelta(milliseconds=random.randrange(15_000, 110_000))
    route, warm_until = workload.route, START
    prefix = workload.prefix_tokens // route.step_tokens * route.step_tokens
    for at, session in sorted(arrivals):
        if workload is DELETED and at >= KEY_DELETED:
            return
        tokens = workload.prefix_tokens + around(random, workload.new_tokens)
        failed = random.random() < 0.012
        read = written = 0
        if workload is CONTRACTS:
            # Each contract is seen once, so marking it for the cache only adds the premium.
            written = tokens - 180
        elif route.minimum_tokens and prefix >= route.minimum_tokens:
            # The deploy puts the time of day at the top of the system prompt.
            broken = workload is SUPPORT and at >= BAD_DEPLOY and not healthy
            read = prefix if at < warm_until and not broken else 0
            written = prefix - read if route.reports_writes else 0
            warm_until = warm_until if failed else at + LIFETIME
        yield Call(workload, at, session, failed, tokens, read, written)


def _conversation(random: Random, session: int, at: datetime, *, healthy: bool) -> Iterator[Call]:
    """Each turn resends the whole history. Now and then its author steps away for too long."""
    tokens, cached, warm_until = AGENT.prefix_tokens, 0, at
    for _ in range(around(random, AGENT.requests_a_session)):
        tokens += around(random, AGENT.new_tokens, 0.7)
        if tokens > 190_000:
            return
        failed = random.random() < 0.012
        read = cached if at < warm_until else 0
        yield Call(AGENT, at, session, failed, tokens, read, tokens - 3 - read)
        if not failed:
            cached, warm_until = tokens - 3, at + LIFETIME
        at += timedelta(milliseconds=random.randrange(20_000, 90_000))
        if random.random() < 0.06 and not healthy:
            at += timedelta(seconds=random.randrange(330, 2_700))
