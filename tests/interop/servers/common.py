"""What the servers on the Python SDKs share: their tools, and how they are started."""

import asyncio
import json
import os
import socket
import sys
from collections.abc import Callable
from typing import Any, Literal

import uvicorn


def next_tide(port: str, datum: Literal["chart", "mean"] = "chart") -> float:
    """Height of the next high tide, in metres."""
    return float(len(port + datum))


def list_ports(country: str) -> list[str]:
    """Ports of a country that have a tide gauge."""
    return [country]


def moon_phase() -> str:
    """The phase of the moon tonight."""
    return "full"


def with_tools(server: Any) -> Any:
    for tool in next_tide, list_ports, moon_phase:
        server.tool()(tool)
    return server


def serve(modes: dict[str, Callable[[str], Any]]) -> None:
    """Serves each mode's app, made from its origin, until standard input closes.

    The first line of output maps the modes to their origins.
    """

    async def main() -> None:
        origins, tasks = {}, []
        for mode, make_app in modes.items():
            listener = socket.create_server(("127.0.0.1", 0))
            origins[mode] = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = uvicorn.Server(uvicorn.Config(make_app(origins[mode]), log_level="error"))
            tasks.append(asyncio.create_task(server.serve([listener])))
        print(json.dumps(origins), flush=True)
        await asyncio.to_thread(sys.stdin.read)
        os._exit(0)

    asyncio.run(main())
