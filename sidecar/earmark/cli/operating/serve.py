"""`earmark serve`."""

from typing import Annotated

import typer

from earmark.cli.common import Config, DataDir, settings_from


def serve(
    data_dir: DataDir = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free one.", show_default="8570")] = None,
    config: Config = None,
) -> None:
    """Run the sidecar. SIGTERM or Ctrl-C finishes the open turns first."""
    settings = settings_from(config, data_dir=data_dir, host=host, port=port)
    from earmark.logs import log_to_stderr
    from earmark.server.run import Sidecar

    log_to_stderr(settings.log_level, settings.log_format)
    Sidecar(settings).run_until_stopped()
