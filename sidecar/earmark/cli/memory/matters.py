"""`earmark profile` and `earmark summary`."""

from typing import Annotated

import typer

from earmark.cli.common import AsJson, Caller, Config, DataDir, Url, client_for
from earmark.cli.memory.verbs import At
from earmark.cli.terminal import console, plain, print_table, printed_json
from earmark.errors import EarmarkError


def profile(
    caller: Caller,
    max_tokens: Annotated[int | None, typer.Option(help="The primer's budget.")] = None,
    at: At = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Show what a call would open with: the caller's name, critical facts, and what is open."""
    with client_for(config, data_dir, url) as client:
        reply = client.profile(caller, max_tokens=max_tokens, at=at)
    if not printed_json(reply, as_json):
        console.print(plain(reply.primer or "The primer is empty: nothing remembered helps."))
        print_table("\nOpen matters", ("id", "kind", "text"), ((m.id, m.kind, m.text) for m in reply.matters))


def summary(
    caller: Caller,
    call_id: Annotated[str | None, typer.Option(help="Which call.", show_default="their last")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Show why they called, what was done, what is still open and what changed."""
    with client_for(config, data_dir, url) as client:
        reply = client.summary(caller, call_id) if call_id else client.profile(caller).last_call
    if reply is None:
        raise EarmarkError("not_found", "No call of that caller's is remembered.")
    if not printed_json(reply, as_json):
        rows = ((line.part, line.text, " ".join(str(s.turn_id) for s in line.sources)) for line in reply.lines)
        print_table(f"Call {reply.call_id}", ("part", "text", "turns"), rows)
        if not reply.lines:
            console.print("Nothing of note was said in that call.")
