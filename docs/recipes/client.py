"""Sanitizes an HTML page and prints it in prompt format: python3 client.py < page.html"""

import json
import os
import sys
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def sanitize_content(content: bytes, kind: str, remaining_attempts: int = 5) -> list[dict[str, Any]]:
    base_url = os.environ.get("CLEARWELL_URL", "http://127.0.0.1:8080")
    headers = {"Authorization": f"Bearer {os.environ.get('CLEARWELL_TOKEN', '')}"}
    request = Request(f"{base_url}/v1/sanitize?kind={kind}&output=prompt", content, headers)
    try:
        with urlopen(request, timeout=60) as response:
            return list(json.load(response)["records"])
    except HTTPError as error:
        if error.code != 503 or remaining_attempts == 1:
            raise  # Never fall back to the raw content.
        time.sleep(int(error.headers["Retry-After"]))
        return sanitize_content(content, kind, remaining_attempts - 1)


if __name__ == "__main__":
    for record in sanitize_content(sys.stdin.buffer.read(), "html"):
        print(record["prompt"])
