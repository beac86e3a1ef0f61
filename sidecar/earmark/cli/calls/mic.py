"""`earmark mic`."""

import asyncio
import signal
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earmark.cli.common import Config, DataDir, Url, settings_from, sidecar
from earmark.cli.terminal import console, plain, print_table
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.attach.mic import Microphone

PATIENCE_S = 60
MUTE_AFTER_S = 5
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def mic(
    caller: Annotated[str, typer.Option(help="Whose memory this is.")] = "me",
    device: Annotated[str | None, typer.Option(help="A number or a name.", show_default="the system's")] = None,
    list_devices: Annotated[bool, typer.Option("--list-devices", help="List the microphones, and exit.")] = False,
    language: Annotated[str | None, typer.Option(help="Such as en or es.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Talk into your microphone and watch memory work. Quit and start again: it remembers."""
    from earmark.attach.mic import Microphone, input_devices

    if list_devices:
        rows = [(d.number, d.name, f"{d.sample_rate} Hz", "yes" if d.is_default else "") for d in input_devices()]
        print_table("Microphones", ("number", "name", "rate", "default"), rows)
        return
    settings = settings_from(config, data_dir=data_dir, language=language)
    microphone = Microphone(device)  # before the models, so that a missing one is told at once
    console.print("Getting ready. The microphone is still off.", style="dim")
    with sidecar(settings, url, speech=True) as found:
        asyncio.run(_talk(found, microphone, caller, language))
    console.print("Saved. Start again, and it remembers.")


async def _talk(found: dict[str, Any], microphone: "Microphone", caller: str, language: str | None) -> None:
    from rich.live import Live

    from earmark.attach.mic import SILENCE_DB, level_db
    from earmark.cli.calls.call_view import CallView, StatusLine
    from earmark.client.clients import AsyncClient

    rate = microphone.sample_rate
    call = AsyncClient(**found).live(
        caller=caller, language=language, audio={"encoding": "pcm_s16le", "sample_rate": rate}
    )
    view, status = CallView(partials=not console.is_terminal), StatusLine()
    call.on_event(view.show)
    call.on_event(status.show)
    try:
        await call.open(PATIENCE_S)
        if not call.connected:
            raise call.error or EarmarkError("unreachable", "The sidecar does not answer. Check its log.", 503)
        _stop_on_signals(microphone)
        console.print(plain(f"\nListening to {microphone.device.name} as {caller!r}. Talk, and press Ctrl-C to stop."))
        sent_s, has_sound = 0.0, False
        with Live(status, console=console, refresh_per_second=12, transient=True):
            async for chunk in microphone.chunks():
                call.send_audio(chunk)
                if call.error and call.error.status < 500 and call.error.status != 429:
                    raise call.error  # refused for good, so talking on would be in vain
                level, chunk_s = level_db(chunk), len(chunk) / 2 / rate
                has_sound = has_sound or level > SILENCE_DB
                if not has_sound and sent_s < MUTE_AFTER_S <= sent_s + chunk_s:
                    view.line("silence", plain("Is the microphone muted, or not allowed for this terminal?", "yellow"))
                sent_s += chunk_s
                view.began = time.monotonic() - sent_s  # each time, since a sound card's clock drifts
                status.update(level, call.connected)
        console.print("\nThe microphone is off. Saving...", style="dim")
    finally:
        view.began = None
        confirmed = await call.end(wait=True, timeout_s=PATIENCE_S if call.connected else 0)
    if not confirmed:
        raise EarmarkError("unreachable", "The sidecar stopped answering. The turns shown were stored.", 503)


def _stop_on_signals(microphone: "Microphone") -> None:
    """The first lets the open turn finish. A second one stops at once."""
    loop = asyncio.get_running_loop()

    def stop() -> None:
        microphone.stop()
        for number in STOP_SIGNALS:
            loop.remove_signal_handler(number)

    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, stop)
