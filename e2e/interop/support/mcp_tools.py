"""Tools for an agent to ask about and call, as an MCP server on stdio."""

import asyncio
from pathlib import Path

from fastmcp import FastMCP

server = FastMCP("notes")


@server.tool
def save(path: str) -> str:
    with Path(path).open("a") as file:
        file.write("saved\n")
    return "Saved."


@server.tool
async def wait(path: str) -> str:
    Path(path).touch()
    await asyncio.Event().wait()


server.run(show_banner=False)
