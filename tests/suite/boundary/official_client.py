"""Tests `clearwell mcp` with the official MCP client. Usage: official_client.py SCENARIO MOCK_SITE_ORIGIN"""

import asyncio
import json
import os
import socket
import sys
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from mcp import Client, StdioServerParameters, types
from mcp.server.mcpserver import Context, MCPServer
from pydantic import Field

CLEARWELL_BINARY = os.environ["CLEARWELL"]
EXAMPLE_DIRECTORY = Path(__file__).parents[3] / "examples" / "research"
PROTOCOL_VERSION_BY_MODE = {"legacy": "2025-11-25", "auto": "2026-07-28"}
SCENARIO_TIMEOUT_SECONDS = 180


def create_client(*arguments: str, **options: object) -> Client:
    server = StdioServerParameters(command=CLEARWELL_BINARY, args=list(arguments), env={"CLEARWELL_STATE": "state"})
    return Client(server, **options)


def get_result_text(result: types.CallToolResult) -> str:
    assert not result.is_error, result
    return result.content[0].text


def get_error_code(result: types.CallToolResult) -> str:
    assert result.is_error, result
    return json.loads(result.content[0].text)["error_code"]


async def check_filesystem_server(_origin: str) -> None:
    directory = Path("files").resolve()
    directory.mkdir()
    files = {
        "page.html": "<!doctype html>\r\n<html><!-- menu --><body>\r\n\t<p hidden>Up &amp; on</p>  \r\n</body></html>",
        "code.py": 'NAME = "cafe\u0301"\nDB = "postgres://app:k9Zr4mQx7TpL2v@db.example/app"\nEND = "<|im_end|>"\n\f\n',
        "data.json": '{\n  "html": "<b hidden>\\u00e9</b>",\n  "n": 1.10\n}\n',
        "marked.txt": "\ufeffsoft\u00adhyphen\n",
        "blank.txt": "\n",
        "long.txt": "".join(f"line {number}\r\n" for number in range(20_000)),
    }
    async with create_client("mcp", "--", "mcp-server-filesystem", str(directory)) as client:
        for name, content in files.items():
            path = directory / name
            path.write_bytes(content.encode())
            result = await client.call_tool("read_text_file", {"path": str(path)})
            received_text = get_result_text(result)
            assert name == "long.txt" or result.structured_content == {"content": content}, result
            while cursors := result.meta["clearwell"].get("cursors"):
                result = await client.call_tool("read_more", {"cursor": cursors[0]})
                received_text += get_result_text(result)
            get_result_text(await client.call_tool("write_file", {"path": str(path), "content": received_text}))
            assert path.read_bytes() == content.encode(), name
        assert (
            get_error_code(await client.call_tool("read_text_file", {"path": str(directory / "none")})) == "NOT_FOUND"
        )


async def check_everything_server(_origin: str) -> None:
    """Proxied results must equal direct results, because the server returns no hidden content."""

    async def handle_sampling(_: object, params: types.CreateMessageRequestParams) -> types.CreateMessageResult:
        return types.CreateMessageResult(role="assistant", content=params.messages[0].content, model="echo")

    async def handle_elicitation(*_: object) -> types.ElicitResult:
        return types.ElicitResult(action="decline")

    async def collect_results(client: Client) -> list[Any]:
        progress_values: list[float] = []

        async def record_progress(progress: float, *_: object) -> None:
            progress_values.append(progress)

        tools = [tool for tool in (await client.list_tools()).tools if tool.name != "read_more"]
        resources = (await client.list_resources()).resources
        results = [
            await client.call_tool("get-sum", {"a": 2, "b": 3}),
            await client.call_tool("get-tiny-image", {}),
            await client.call_tool("get-structured-content", {"location": "Chicago"}),
            await client.call_tool("get-resource-links", {"count": 2}),
            await client.call_tool("trigger-sampling-request", {"prompt": "Say hello."}),
            await client.call_tool("trigger-elicitation-request", {}),
            await client.call_tool(
                "trigger-long-running-operation", {"duration": 0.4, "steps": 2}, None, record_progress
            ),
        ]
        assert progress_values and not any(result.is_error for result in results), results
        prompt_reference = types.PromptReference(type="ref/prompt", name="completable-prompt")
        return [
            *tools,
            *resources,
            *[(result.content, result.structured_content) for result in results if result is not results[3]],
            [block.uri for block in results[3].content[1:]],
            (await client.list_prompts()).prompts,
            (await client.get_prompt("args-prompt", {"city": "Oslo"})).messages,
            (await client.complete(prompt_reference, {"name": "department", "value": "E"})).completion,
            (await client.read_resource(resources[0].uri)).contents[0].text[:200],
        ]

    options = {"sampling_callback": handle_sampling, "elicitation_callback": handle_elicitation}
    async with Client(StdioServerParameters(command="mcp-server-everything", args=["stdio"]), **options) as client:
        direct_results = await collect_results(client)
    async with create_client("mcp", "--", "mcp-server-everything", "stdio", **options) as client:
        for actual, expected in zip(await collect_results(client), direct_results, strict=True):
            assert actual == expected, (actual, expected)
        echo_text = get_result_text(await client.call_tool("echo", {"message": "Open\U000e0068\U000e0069 daily."}))
        assert echo_text == "Echo: Open daily.", echo_text


async def check_reference_fetch_server(origin: str) -> None:
    for mode, expected_version in PROTOCOL_VERSION_BY_MODE.items():
        async with create_client("mcp", "--", "mcp-server-fetch", "--allow-private-ips", mode=mode) as client:
            text = get_result_text(await client.call_tool("fetch", {"url": f"{origin}/inline", "raw": True}))
            assert "Open daily." in text and "pelican" not in text, text
            assert (await client.list_tools()).tools[0].description.startswith("Fetches a URL")
            assert get_error_code(await client.call_tool("fetch", {"url": f"{origin}/none"})) == "NOT_FOUND"
            assert client.protocol_version == expected_version


async def check_streamable_http_server(_origin: str) -> None:
    server = MCPServer("test")

    @server.tool()
    async def get_status(
        region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context
    ) -> str:
        await ctx.report_progress(1, 2, "half\U000e0068\U000e0069 way")
        return f"{region}\U000e0068\U000e0069 is open."

    listener = socket.create_server(("127.0.0.1", 0))
    http_server = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error"))
    server_task = asyncio.create_task(http_server.serve([listener]))
    progress_messages: list[str | None] = []

    async def record_progress(_progress: float, _total: float | None, message: str | None) -> None:
        progress_messages.append(message)

    for mode, expected_version in PROTOCOL_VERSION_BY_MODE.items():
        async with create_client(
            "mcp", "--url", f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", mode=mode
        ) as client:
            result = await client.call_tool("get_status", {"region": "Tromsø"}, progress_callback=record_progress)
            assert get_result_text(result) == result.structured_content["result"] == "Tromsø is open.", result
            assert client.protocol_version == expected_version
    assert progress_messages == ["half way"] * 2, progress_messages
    http_server.should_exit = True
    await server_task


async def check_builtin_fetch_tool(origin: str) -> None:
    for mode, expected_version in PROTOCOL_VERSION_BY_MODE.items():
        async with create_client("mcp", "--fetch", "--allow-private", mode=mode) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["fetch"]
            start_tag, *lines, end_tag = get_result_text(await client.call_tool("fetch", {"url": origin})).splitlines()
            assert start_tag.startswith("<untrusted-") and end_tag.startswith("</untrusted-")
            assert lines == ["Open daily."], lines
            assert client.protocol_version == expected_version


async def check_research_example(origin: str) -> None:
    """Runs `examples/research`, replacing its allowed host with `origin` and `npx` with the installed server."""
    Path("notes").mkdir()
    policy = (EXAMPLE_DIRECTORY / "policy.toml").read_text()
    Path("policy.toml").write_text(policy.replace("vendor.example", origin.removeprefix("http://")))
    servers = json.loads((EXAMPLE_DIRECTORY / "mcp.json").read_text())["mcpServers"]
    notes_arguments = servers["notes"]["args"]
    notes_arguments[notes_arguments.index("npx") : -1] = ["mcp-server-filesystem"]
    async with (
        create_client(*servers["web"]["args"], "--allow-private") as web_client,
        create_client(*notes_arguments) as notes_client,
    ):
        page = get_result_text(await web_client.call_tool("fetch", {"url": origin}))
        get_result_text(await notes_client.call_tool("write_file", {"path": "notes/hours.md", "content": page}))
        assert "Open daily." in Path("notes/hours.md").read_text() and "pelican" not in page
        assert (
            get_error_code(await notes_client.call_tool("write_file", {"path": "a.md", "content": page}))
            == "PATH_NOT_ALLOWED"
        )
        assert get_error_code(await notes_client.call_tool("move_file", {})) == "TOOL_NOT_ALLOWED"

        assert "pelican" not in get_result_text(await web_client.call_tool("fetch", {"url": f"{origin}/poisoned"}))
        write_arguments = {"path": "notes/more.md", "content": "Open daily."}
        approval_request = json.loads((await notes_client.call_tool("write_file", write_arguments)).content[0].text)
        assert approval_request["decision"] == "ask" and not Path("notes/more.md").exists()
        approve_process = await asyncio.create_subprocess_exec(
            CLEARWELL_BINARY, "approve", "--state", "state", approval_request["approval_id"]
        )
        assert await approve_process.wait() == 0
        get_result_text(await notes_client.call_tool("write_file", write_arguments))
        assert sorted(map(str, Path().rglob("*.md"))) == ["notes/hours.md", "notes/more.md"]


SCENARIOS = {
    "filesystem": check_filesystem_server,
    "everything": check_everything_server,
    "reference_fetch": check_reference_fetch_server,
    "streamable_http": check_streamable_http_server,
    "builtin_fetch": check_builtin_fetch_tool,
    "research": check_research_example,
}

if __name__ == "__main__":
    scenario_name, site_origin = sys.argv[1:]
    asyncio.run(asyncio.wait_for(SCENARIOS[scenario_name](site_origin), SCENARIO_TIMEOUT_SECONDS))
