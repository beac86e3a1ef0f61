"""`earmark gateway`."""

from typing import Annotated

import typer

from earmark.cli.common import Config, DataDir, Url, client_options, settings_from


def gateway(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free one.", show_default="8573")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Take Vapi's, Retell's and ElevenLabs' webhooks, and proxy an OpenAI-compatible LLM, for a running sidecar."""
    flags = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    settings = settings_from(config, data_dir=data_dir, gateway=flags)
    from earmark.attach.gateway.memory import SidecarLink
    from earmark.attach.gateway.run import GatewayServer
    from earmark.logs import log_to_stderr

    log_to_stderr(settings.log_level, settings.log_format)
    memory = SidecarLink(settings.gateway, **client_options(settings, url))
    GatewayServer(settings.gateway, settings.limits, memory).run_until_stopped()
