"""Runs an offline Chromium, and takes screenshots."""

import base64
import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from playwright.sync_api import Page, Route, sync_playwright

VIEWPORT_WIDTH, VIEWPORT_HEIGHT = 1280, 720
# The difference in an 8-bit color channel above which a pixel counts as changed.
CHANGED_PIXEL_THRESHOLD = 12
PAGE_URL = "http://page.invalid/"

Visibility = Literal["legible", "hidden", "unclassified"]
Pixels = NDArray[np.uint8]
# The left, top, right and bottom edges, in pixels.
Bounds = tuple[int, int, int, int]


def read_script(file_name: str) -> str:
    """Returns the function expression in `file_name`."""
    return Path(__file__).with_name(file_name).read_text().rstrip().removesuffix(";")


def subtract_pixels(first_pixels: Pixels, second_pixels: Pixels) -> Pixels:
    """Returns the absolute difference of each color channel."""
    return np.maximum(first_pixels, second_pixels) - np.minimum(first_pixels, second_pixels)


class Browser:
    """Renders HTML offline, with the page's scripts disabled. Subresource requests get an empty response."""

    def __init__(self, page: Page) -> None:
        self.page, self.html = page, ""
        self.cdp_session = page.context.new_cdp_session(page)
        page.route("**/*", self.handle_request)

    def handle_request(self, route: Route) -> None:
        if route.request.url != PAGE_URL:
            # Unlike a network error, status 204 leaves the current document loaded if the page redirects.
            route.fulfill(status=204)
            return
        policy = "default-src data:; style-src 'unsafe-inline' data:; script-src 'none'"
        headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": policy}
        route.fulfill(body=self.html, headers=headers)

    def navigate_to_html(self, html: str) -> None:
        self.html = html
        self.page.goto(PAGE_URL)

    def call_function(self, function: str, *arguments: object) -> Any:  # noqa: ANN401
        """Calls the JavaScript `function` with JSON `arguments`. Playwright's serializer is much slower."""
        expression = f"({function})(...{json.dumps(arguments)})"
        options = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        response = self.cdp_session.send("Runtime.evaluate", options)
        if "exceptionDetails" in response:
            raise RuntimeError(f"script failed: {response['result'].get('description')}")
        return response["result"].get("value")

    def capture_screenshot(self, bounds: Bounds | None = None, is_beyond_viewport: bool = False) -> Pixels:
        """Captures `bounds`, in document coordinates, or by default the viewport."""
        options: dict[str, object] = {"captureBeyondViewport": is_beyond_viewport, "optimizeForSpeed": True}
        if bounds is not None:
            left, top, right, bottom = bounds
            options["clip"] = {"x": left, "y": top, "width": right - left, "height": bottom - top, "scale": 1}
        image_bytes = base64.b64decode(self.cdp_session.send("Page.captureScreenshot", options)["data"])
        return np.asarray(Image.open(io.BytesIO(image_bytes)).convert("RGB"))


@contextmanager
def launch_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        arguments = [
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--hide-scrollbars",
        ]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        context = chromium.new_context(viewport={"width": VIEWPORT_WIDTH, "height": VIEWPORT_HEIGHT}, offline=True)
        yield Browser(context.new_page())
