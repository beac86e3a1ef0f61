"""An MCP host that opens a session for one caller. With `earmark serve` running: python mcp_host.py ada"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def main(caller: str) -> None:
    # The caller goes in a variable, since anyone on the machine can see a command line.
    server = StdioServerParameters(command="earmark", args=["mcp"], env=os.environ | {"EARMARK_CALLER": caller})
    async with Client(server) as memory:
        answer = await memory.call_tool("recall_memory", {"query": "Which pharmacy do I use?"})
        print(answer.content[0].text)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
