"""`earmark feed` and `earmark webhooks`: keeping a CRM in step."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earmark.cli.common import AsJson, Config, DataDir, Url, client_for
from earmark.cli.terminal import console, json_of, plain, print_table, printed_json

if TYPE_CHECKING:
    from pathlib import Path

    from earmark.wire.feed import FeedStatus

    Place = tuple[Path | None, Path | None, str | None]  # the settings, the data folder and the URL

app = typer.Typer(no_args_is_help=True, help="Read and manage the change feed.")
webhooks = typer.Typer(no_args_is_help=True, help="Send the change feed's events to your own systems.")
WebhookId = Annotated[str, typer.Argument(help="From `earmark webhooks list`.")]


@app.command()
def start(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Turn the feed on. It begins with all that is remembered."""
    _show(_ask((config, data_dir, url), "feed/start"), as_json)


@app.command()
def read(
    after: Annotated[str | None, typer.Option(help="A cursor. Without it, from the oldest event.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Print the events so far, a line of JSON each. The cursor to go on from goes to standard error."""
    with client_for(config, data_dir, url) as client:
        while True:
            page = client.changes(after, limit=1000)
            for change in page.changes:
                print(json_of(change))
            after = page.cursor
            if not (page.more and page.changes):
                break
    print(f"Go on with --after {after}", file=sys.stderr)


@app.command()
@webhooks.command("list")
def status(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Show the feed and its webhooks. The exit status is 1 if it is full, or a webhook is failing or stopped."""
    found = _ask((config, data_dir, url), "feed/status")
    _show(found, as_json)
    if found.full or any(webhook.state != "ok" for webhook in found.webhooks):
        raise typer.Exit(1)


@app.command()
def retell(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Make new events for all that is remembered, for a receiver that is new or has missed some."""
    _show(_ask((config, data_dir, url), "feed/retell"), as_json)


@app.command()
def stop(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Turn the feed off, and delete its events and webhooks."""
    _show(_ask((config, data_dir, url), "feed/stop"), as_json)


@webhooks.command()
def add(
    address: Annotated[str, typer.Argument(help="Where to POST each event.")],
    types: Annotated[list[str] | None, typer.Option("--type", help="Only events of this type. Repeat it.")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Send events to an address from now on, and print its signing secret this once."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.feed import AddWebhook, NewWebhook

    with admin_client(config, data_dir, url) as client:
        made = client.ask("webhooks/add", NewWebhook, AddWebhook, url=address, types=types or [])
    if not printed_json(made, as_json):
        print(made.secret)


@webhooks.command()
def rotate(webhook_id: WebhookId, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Give a webhook a new secret, and print it. For a day, events are signed with the old one too."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.feed import ChosenWebhook, NewWebhook

    with admin_client(config, data_dir, url) as client:
        print(client.ask("webhooks/rotate", NewWebhook, ChosenWebhook, id=webhook_id).secret)


@webhooks.command()
def resume(
    webhook_id: WebhookId,
    skip: Annotated[bool, typer.Option("--skip", help="Give up on the event that it is failing on.")] = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Try a failing or stopped webhook again now."""
    from earmark.wire.feed import ResumeWebhook

    _show(_ask((config, data_dir, url), "webhooks/resume", body=ResumeWebhook, id=webhook_id, skip=skip))


@webhooks.command()
def remove(webhook_id: WebhookId, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Send nothing more to an address."""
    from earmark.wire.feed import ChosenWebhook

    _show(_ask((config, data_dir, url), "webhooks/remove", body=ChosenWebhook, id=webhook_id))


def _ask(place: "Place", route: str, **request: Any) -> "FeedStatus":
    from earmark.cli.admin_client import admin_client
    from earmark.wire.feed import FeedStatus

    with admin_client(*place) as client:
        return client.ask(route, FeedStatus, **request)


def _show(feed: "FeedStatus", as_json: bool = False) -> None:
    if printed_json(feed, as_json):
        return
    held = f"The feed is on, and holds {feed.events} event(s). {feed.waiting} caller(s) are yet to be looked at."
    console.print(plain(held if feed.on else "The feed is off."))
    if feed.full:
        console.print(
            plain("It is full. Mend or remove the receiver that is furthest behind, or raise feed.most_events.")
        )
    rows = ((each.id, each.url, each.state, each.behind, each.trouble) for each in feed.webhooks)
    print_table("Webhooks", ("id", "address", "state", "behind", "why"), rows)
