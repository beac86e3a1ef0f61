"""`earmark phone`."""

import logging
from typing import Annotated

import typer

from earmark.cli.common import Config, DataDir, Url, client_options, settings_from


def phone(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free one.", show_default="8571")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Bridge Twilio, Telnyx, Vonage and Asterisk calls to a running sidecar."""
    flags = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    settings = settings_from(config, data_dir=data_dir, telephony=flags)
    logging.getLogger("earmark").setLevel(settings.log_level.upper())
    from earmark.attach.telephony.run import PhoneServer
    from earmark.client.clients import AsyncClient

    PhoneServer(settings.telephony, AsyncClient(**client_options(settings, url))).run_until_stopped()
