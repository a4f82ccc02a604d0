"""A mock MCP server. Usage: mock_mcp_server.py TOOLS_JSON

Appends each input line to the file `received`, and executes the steps in each request's `_meta.steps`. A step is a
string to print verbatim, `{"exit": code}`, or the members of a JSON-RPC message to send.
"""

import json
import sys
from pathlib import Path


def main() -> None:
    for line in sys.stdin:
        with Path("received").open("a") as log_file:
            log_file.write(line)
        request = json.loads(line)
        if "id" not in request or "method" not in request:
            continue
        default_result = {"tools": json.loads(sys.argv[1])} if request["method"] == "tools/list" else {"content": []}
        for step in request.get("params", {}).get("_meta", {}).get("steps", [{"result": default_result}]):
            if isinstance(step, str):
                print(step, flush=True)
            elif "exit" in step:
                sys.exit(step["exit"])
            else:
                id_member = {} if "method" in step else {"id": request["id"]}
                print(json.dumps({"jsonrpc": "2.0", **id_member, **step}), flush=True)


if __name__ == "__main__":
    main()
