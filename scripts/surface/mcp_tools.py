"""The tools that `agentmem mcp` offers, with their arguments."""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from scripts.surface import commands
from scripts.surface.scratch import agentmem


def describe():
    agentmem("init --user asha")
    tools = asyncio.run(asyncio.wait_for(_list_tools(), 60))
    return {tool["name"]: _arguments(tool["inputSchema"]) for tool in tools}


async def _list_tools():
    server = StdioServerParameters(command=sys.executable, args=["-m", "agentmem_cli", "mcp"], env=dict(os.environ))
    async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        return (await session.list_tools()).model_dump(by_alias=True)["tools"]


def _arguments(schema):
    """An argument reads as the types and the choices that it takes, and then "required" if it is."""
    described = {}
    for name, details in schema["properties"].items():
        words = [word for form in details.get("anyOf", [details]) for word in [form["type"], *form.get("enum", [])]]
        if name in schema.get("required", []):
            words.append("required")
        described[name] = " ".join(words)
    return described


def breaks(recorded):
    return commands.call_breaks(recorded, describe())
