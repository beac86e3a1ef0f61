"""`earmark mcp`."""

from typing import Annotated

import typer

from earmark.cli.common import Config, DataDir, Url, client_options, settings_from


def mcp(
    caller: Annotated[
        str, typer.Option(envvar="EARMARK_CALLER", help="Whom you have verified. No tool reaches anyone else.")
    ],
    remember: Annotated[bool, typer.Option("--remember", help="Let the model store the caller's words.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Let the model erase a memory that it recalled.")] = False,
    url: Url = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Serve one caller's memory to an MCP host, on stdin and stdout. It needs a running sidecar."""
    from earmark.attach.mcp_server import server_for
    from earmark.client.clients import AsyncClient

    client = AsyncClient(**client_options(settings_from(config, data_dir=data_dir), url))
    server_for(client, caller, remember=remember, forget=forget).run()
