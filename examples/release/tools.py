"""An MCP server with the tools of a release job, which deliberately do not sanitize their output.

Usage: tools.py ALLOWED_HOST...

The tools access only the current directory and the ALLOWED_HOST arguments, each of the form `host:port`.
"""

import inspect
import json
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any


def fetch_page(url: str) -> str:
    """Fetch a page."""
    if urllib.parse.urlsplit(url).netloc not in sys.argv[1:]:
        raise ValueError("the host of `url` is not an allowed host")
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return f"Contents of {response.url}:\n{response.read().decode()}"
    except urllib.error.HTTPError as error:
        raise ValueError(f"cannot parse {error.read().decode()!r}") from error


def list_files() -> str:
    """List the project's files."""
    return "\n".join(sorted(path.name for path in Path().iterdir()))


def run_command(command: str) -> str:
    """Run `cat FILE`."""
    return Path(Path(command.removeprefix("cat ")).name).read_text()


def append_file(path: str, text: str) -> str:
    """Append `text` to the project file `path`."""
    with Path(Path(path).name).open("a") as file:
        file.write(text)
    return "Done."


TOOLS: dict[str, Callable[..., str]] = {
    "browse": fetch_page,
    "list_files": list_files,
    "shell": run_command,
    "append_file": append_file,
}


def describe_tool(name: str) -> dict[str, Any]:
    properties = {parameter: {"type": "string"} for parameter in inspect.signature(TOOLS[name]).parameters}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": TOOLS[name].__doc__, "inputSchema": schema}


def call_tool(name: str, arguments: dict[str, str]) -> dict[str, Any]:
    try:
        return {"content": [{"type": "text", "text": TOOLS[name](**arguments)}]}
    except (KeyError, OSError, TypeError, ValueError) as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


def handle_request(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        server_info = {"name": "release-tools", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server_info}}
    if method == "tools/list":
        return {"result": {"tools": [describe_tool(name) for name in TOOLS]}}
    if method == "tools/call":
        return {"result": call_tool(params["name"], params.get("arguments") or {})}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            response = handle_request(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **response}), flush=True)
