"""`earmark consent`."""

from typing import Annotated, Any

import typer

from earmark.cli.common import AsJson, Config, DataDir, Url, client_for
from earmark.cli.terminal import print_table, printed_json
from earmark.wire.consent import SWITCHES

Switch = Annotated[bool | None, typer.Option(show_default=False)]


def consent(
    caller: Annotated[str | None, typer.Option(help="Whose switches.")] = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="The tenant's switches.")] = False,
    memory: Switch = None,
    prosody: Switch = None,
    screen: Switch = None,
    engrams: Switch = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Show or set consent. Turning a switch off deletes what it covered, and that cannot be undone."""
    switches: dict[str, Any] = {"memory": memory, "prosody": prosody, "screen": screen, "engrams": engrams}
    with client_for(config, data_dir, url) as client:
        reply = client.consent(caller, everyone=everyone, **switches)
    if not printed_json(reply, as_json):
        off = {name: "off for everyone" if name in reply.off_for_everyone else "off" for name in SWITCHES}
        print_table("Consent", ("switch", "status"), ((n, "on" if getattr(reply, n) else off[n]) for n in SWITCHES))
