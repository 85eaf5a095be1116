"""The cost endpoints: analyse a prompt, estimate a bill, list the models."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cachemeter.api import served
from cachemeter.api.guards import RateLimit, read_json
from cachemeter.api.responses import error_response, json_response, route
from cachemeter.common.files import MIB
from cachemeter.pricing.book import PriceBook

# JSON can spell one byte of text with six, as in \u0001.
_JSON_BYTES_PER_TEXT_BYTE = 6


def routes() -> list[Route]:
    limit = RateLimit()

    async def analyze(request: Request) -> Response:
        settings = served.current()
        # There are no keys to check, so counting by key would let a client reset its own limit.
        client = request.client.host if request.client else ""
        if wait := limit.seconds_to_wait(client, settings.analyses_per_minute):
            message = f"Over {settings.analyses_per_minute} analyses a minute. Retry in {wait} s."
            return error_response(429, message, headers={"Retry-After": str(wait)})
        max_bytes = max(MIB, (_JSON_BYTES_PER_TEXT_BYTE + 2) * settings.max_prompt_bytes)
        return await run_in_threadpool(_analysis, await read_json(request, max_bytes))

    async def estimate(request: Request) -> Response:
        return await run_in_threadpool(_estimate, await read_json(request, MIB))

    async def platform(_: Request) -> Response:
        return await run_in_threadpool(_platform, served.current().book)

    return [
        route("POST", "/v1/cost/analyze", analyze),
        route("POST", "/v1/cost/estimate", estimate),
        route("GET", "/v1/platform", platform),
    ]


def _analysis(body: object) -> Response:
    from cachemeter.prompts.analysis import run_analysis
    from cachemeter.prompts.request import AnalyzeRequest

    settings = served.current()
    request = AnalyzeRequest.check(body)
    return json_response(run_analysis(request, settings.book, settings.max_prompt_bytes).to_dict())


def _estimate(body: object) -> Response:
    from cachemeter.estimates.estimate import run_estimate
    from cachemeter.estimates.request import EstimateRequest

    return json_response(run_estimate(EstimateRequest.check(body), served.current().book).to_dict())


def _platform(book: PriceBook) -> Response:
    from cachemeter.pricing.price_list import price_list

    return json_response({"models": [row.to_dict() for row in price_list(book)]})
