"""Servers on version 1 of the official Python SDK."""

from typing import Any

from common import serve, with_tools
from mcp.server.auth.settings import AuthSettings
from mcp.server.fastmcp import FastMCP


class NoTokenIsValid:
    async def verify_token(self, token: str) -> None:
        return None


def tides(**options: Any) -> Any:
    return with_tools(FastMCP("tides", log_level="ERROR", **options))


def guarded(origin: str) -> Any:
    auth = AuthSettings(
        issuer_url=origin, resource_server_url=f"{origin}/mcp", validate_token_resource=True
    )
    return tides(token_verifier=NoTokenIsValid(), auth=auth).streamable_http_app()


serve(
    {
        "stateful": lambda _: tides().streamable_http_app(),
        "stateless": lambda _: tides(stateless_http=True, json_response=True).streamable_http_app(),
        "sse": lambda _: tides().sse_app(),
        "bearer": guarded,
    }
)
