"""Every HTTP route."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cachemeter.api import analytics, cost
from cachemeter.api.responses import error_response


def routes() -> list[Route]:
    unknown = [
        Route(f"/{root}/{{rest:path}}", _not_found, methods=["GET", "POST"])
        for root in ("v1", "analytics")
    ]
    return [*cost.routes(), *analytics.routes(), *unknown]


async def _not_found(_: Request) -> Response:
    return error_response(404, "There is no such endpoint.")
