"""End-to-end test of the playground UI. Usage: playground.py URL TOKEN"""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import Page, expect, sync_playwright


def save_screenshot(page: Page, name: str) -> None:
    if output_directory := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{output_directory}/{name}.png", full_page=True)


def select_sample(page: Page, sample: str) -> None:
    with page.expect_response("**/explain?*"):
        page.select_option("#sample", label=sample)
    expect(page.locator("#status")).to_contain_text("bytes in")


def check_playground(page: Page, url: str, token: str) -> None:
    errors: list[str] = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "request",
        lambda request: (
            None if request.url.startswith(url) and "missing" not in request.url else errors.append(request.url)
        ),
    )
    response = page.goto(url)
    assert response and "default-src 'none'" in response.headers["content-security-policy"]

    expect(page.locator("#token")).to_be_focused()
    page.keyboard.type(token)
    page.keyboard.press("Enter")
    expect(page.locator("#records")).to_contain_text("# Kettle 2.4 is out")
    expect(page.locator("#notes")).to_contain_text("color: #fdfdfd")
    save_screenshot(page, "light")
    curl_command = page.inner_text("#curl")
    curl_result = subprocess.run(
        curl_command,
        shell=True,
        env=os.environ | {"CLEARWELL_TOKEN": token, "no_proxy": "*"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "# Kettle 2.4 is out" in curl_result.stdout

    for sample in page.locator("#sample option").all_inner_texts():
        select_sample(page, sample)
        expect(page.locator("#revealed mark.concealed").first).to_be_visible()
        assert "say pelican" not in page.inner_text("#records").lower(), sample
        assert page.title() == "Clearwell playground"
        assert page.locator("main img, main script").count() == 0

    page.set_input_files(
        "#file", {"name": "notes.md", "mimeType": "text/plain", "buffer": "Grüße <!-- x -->".encode("utf-16")}
    )
    expect(page.locator("#records pre")).to_have_text("Grüße")
    page.fill("#content", "Typed by hand.")
    page.keyboard.press("Control+Enter")
    page.select_option("#view", "prompt")
    expect(page.locator("#records")).to_contain_text("Typed by hand.\n</untrusted-")

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 720})
    select_sample(page, "Text")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    save_screenshot(page, "dark")
    assert not errors, errors


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    check_playground(browser.new_page(viewport={"width": 1200, "height": 720}), *sys.argv[1:])
