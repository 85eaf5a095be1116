"""The analytics endpoints, over the logs named on the command line."""

from starlette.routing import Route


def routes() -> list[Route]:
    return []
