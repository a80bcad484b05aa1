"""Servers on FastMCP."""

from typing import Any

from common import serve, with_tools
from fastmcp import FastMCP
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier


def app(**options: Any) -> Any:
    return with_tools(FastMCP("tides", **options)).http_app()


serve(
    {
        "default": lambda _: app(),
        "paged": lambda _: app(list_page_size=1),
        "bearer": lambda _: app(auth=StaticTokenVerifier({"never-sent": {"client_id": "nobody"}})),
    }
)
