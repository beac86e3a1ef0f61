"""`earmark livekit`."""

import asyncio
import logging
import os
from importlib.util import find_spec
from typing import Annotated

import typer

from earmark.attach.livekit.exiting import exit_after_livekit
from earmark.cli.common import Config, DataDir, Url, client_options, settings_from
from earmark.errors import EarmarkError


def livekit(
    room: Annotated[
        list[str] | None, typer.Option(help="A room to be in whenever it exists. Repeat it for more.")
    ] = None,
    webhook_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Join every room that a signed webhook announces here.")
    ] = None,
    webhook_host: Annotated[str, typer.Option(help="The address to take webhooks on.")] = "127.0.0.1",
    livekit_url: Annotated[str | None, typer.Option(envvar="LIVEKIT_URL", help="Such as ws://127.0.0.1:7880.")] = None,
    callers: Annotated[
        list[str] | None, typer.Option(help="Identities that are callers, such as 'customer-*'.", show_default="all")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="Identities that are not, such as 'staff-*'.")] = None,
    trust_identity: Annotated[
        bool, typer.Option(help="Take the identity in a participant's token for the verified caller.")
    ] = True,
    language: Annotated[str | None, typer.Option(help="What callers speak, such as es.")] = None,
    shadow: Annotated[bool, typer.Option("--shadow", help="Mark the calls as ones whose primers go unused.")] = False,
    url: Url = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Listen in LiveKit rooms, beside an agent in any language. It needs LIVEKIT_API_KEY and LIVEKIT_API_SECRET."""
    if not (find_spec("livekit") and find_spec("livekit.rtc") and find_spec("livekit.api")):
        raise EarmarkError(
            "missing_extra", "LiveKit is not installed. In Earmark's checkout, run: pip install '.[livekit]'"
        )
    if not room and webhook_port is None:
        raise EarmarkError("bad_request", "Say which rooms to join, with --room or --webhook-port.")
    api_key, api_secret = os.environ.get("LIVEKIT_API_KEY"), os.environ.get("LIVEKIT_API_SECRET")
    if not (livekit_url and api_key and api_secret):
        raise EarmarkError("bad_request", "Set LIVEKIT_URL, LIVEKIT_API_KEY and LIVEKIT_API_SECRET.")
    settings = settings_from(config, data_dir=data_dir)
    logging.getLogger("earmark").setLevel(settings.log_level.upper())

    exit_after_livekit()
    from earmark.attach.livekit.room import LiveKitServer
    from earmark.attach.livekit.room_call import CallerRules
    from earmark.attach.livekit.rooms import listen_until_stopped
    from earmark.client.clients import AsyncClient

    client = AsyncClient(**client_options(settings, url))
    client.live(phone="", language=language)  # never opened: a bad language is refused now, and not on every call
    asyncio.run(
        listen_until_stopped(
            LiveKitServer(livekit_url, api_key, api_secret),
            client,
            CallerRules(callers or ["*"], ignore or [], trust_identity, language, shadow),
            room or [],
            None if webhook_port is None else (webhook_host, webhook_port),
        )
    )
