"""Servers on version 2 of the official Python SDK."""

from typing import Any

from common import serve, with_tools
from mcp.server import MCPServer


def app(**options: Any) -> Any:
    return with_tools(MCPServer("tides", log_level="ERROR")).streamable_http_app(**options)


serve({"default": lambda _: app(), "stateless": lambda _: app(stateless_http=True)})
