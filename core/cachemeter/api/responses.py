"""JSON responses, and the one place where bad input becomes an HTTP status."""

import json
from collections.abc import Awaitable, Callable, Mapping

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cachemeter.common.errors import InputError

Handler = Callable[[Request], Awaitable[Response]]

_STATUS_BY_CODE = {"model_not_found": 404, "input_too_large": 413}
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


def json_response(
    document: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    # ASCII escapes carry a prompt's lone surrogates, which UTF-8 cannot.
    body = json.dumps(document, allow_nan=False, separators=(",", ":"))
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(body, status, headers, "application/json")


def error_response(
    status: int, message: str, code: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    kind = "rate_limit_error" if status == 429 else "invalid_request_error"
    error = {"message": message, "type": kind} | ({"code": code} if code else {})
    return json_response({"error": error}, status, headers)


def route(method: str, path: str, handler: Handler) -> Route:
    """Takes every method, because Streamlit would answer a wrong one with the app's HTML."""

    async def endpoint(request: Request) -> Response:
        if request.method.replace("HEAD", "GET") != method:
            return error_response(405, f"{path} takes {method}.", headers={"Allow": method})
        try:
            return await handler(request)
        except InputError as error:
            return error_response(
                _STATUS_BY_CODE.get(error.code or "", 400), str(error), error.code
            )

    return Route(path, endpoint, methods=_METHODS)
