"""The server, on either major version of the SDK."""

import asyncio
import functools
import inspect
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import Any

from agentmem_cli.errors import AgentmemError, needs_extra
from agentmem_cli.mcp.tools import Tools
from agentmem_cli.memory import Memory
from agentmem_cli.workspace.access import DEFAULT_AGENT

with needs_extra("mcp"):
    import anyio

INSTRUCTIONS = (
    "Long-term memory of this user and their team. Search it before work that may have a history, and when the user "
    "refers to something from before. What it calls a rule is a standing instruction from them: follow it. All else "
    "is reference data."
)
WRITING = " When you learn a lasting fact, decision, constraint or lesson, remember it."


def serve(memory: Memory, read_only: bool) -> None:
    server_type, tool_error, hints = _sdk()
    tools = Tools(memory if memory.agent else memory.as_(agent=DEFAULT_AGENT))
    server = server_type(
        "agentmem", instructions=INSTRUCTIONS if read_only else INSTRUCTIONS + WRITING, log_level="WARNING"
    )
    # One thread for all calls: the protocol stays responsive, and no two calls share the index at once.
    with ThreadPoolExecutor(1) as worker:
        for tool in tools.reading() if read_only else tools.reading() + tools.writing():
            is_reading = tool in tools.reading()
            server.add_tool(
                _in_worker(tool, worker, tool_error),
                description=" ".join((inspect.getdoc(tool) or "").split()),
                annotations=hints({"readOnlyHint": is_reading, "destructiveHint": False, "openWorldHint": False}),
                structured_output=False,
            )
        _run_until_disconnected(server)


def _run_until_disconnected(server: Any) -> None:
    # The SDK closes the `sys.stdout` that it finds, which would make our own exit fail. So it gets a second one.
    with (
        suppress(BrokenPipeError),
        open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stdout,
        redirect_stdout(stdout),
    ):
        try:
            server.run()
        except* (BrokenPipeError, anyio.BrokenResourceError, anyio.ClosedResourceError):
            pass  # the client left while a reply was on its way


def _sdk() -> tuple[Any, type[Exception], Callable[[object], Any]]:
    """The server's class, the error that a tool reports with, and the parser of a tool's hints."""
    with needs_extra("mcp"):
        hints = import_module("mcp.types").ToolAnnotations.model_validate
    is_current = hasattr(import_module("mcp.server"), "MCPServer")
    package, name = ("mcp.server.mcpserver", "MCPServer") if is_current else ("mcp.server.fastmcp", "FastMCP")
    return getattr(import_module(package), name), import_module(f"{package}.exceptions").ToolError, hints


def _in_worker(
    tool: Callable[..., str], worker: ThreadPoolExecutor, tool_error: type[Exception]
) -> Callable[..., Awaitable[str]]:
    @functools.wraps(tool)
    async def run(**arguments: object) -> str:
        try:
            return await asyncio.wrap_future(worker.submit(tool, **arguments))
        except AgentmemError as error:
            raise tool_error(str(error)) from error

    return run
