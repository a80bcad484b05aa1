"""Replays captures as a stdio server: replay.py CAPTURE [CLIENT=CAPTURE]...

A client of that name is served its own capture instead of the first.
The directory that a capture was taken in, given as CAPTURED_IN, becomes the present one.
"""

import json
import os
import sys
from typing import Any


def load(client: str) -> Any:
    variants = dict(argument.split("=", 1) for argument in sys.argv[2:])
    path = variants.get(client, sys.argv[1])
    with open(path, encoding="utf-8") as file:
        text = file.read()
    if directory := os.environ.get("CAPTURED_IN"):
        text = text.replace(directory, os.getcwd())
    return json.loads(text)


def main() -> None:
    capture: Any = None
    for line in sys.stdin:
        request = json.loads(line)
        if request["method"] == "initialize":
            capture = load(request["params"]["clientInfo"]["name"])
            result = {
                "protocolVersion": capture["protocol_version"],
                "capabilities": {"tools": {}},
                "serverInfo": capture["server_info"],
                "instructions": capture.get("instructions"),
            }
        elif request["method"] == "tools/list":
            result = {"tools": capture["tools"]}
        else:
            continue
        reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
