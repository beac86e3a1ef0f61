"""`earmark keys`: tenants, their API keys, and the master key."""

import os
import re
from contextlib import closing
from typing import Annotated

import typer

from earmark.cli.common import AsJson, Config, DataDir, Url, client_for, settings_from
from earmark.cli.operating.backup import existing_ledger
from earmark.cli.terminal import print_table, printed_json
from earmark.errors import EarmarkError

app = typer.Typer(no_args_is_help=True, help="Manage tenants, their API keys, and the master key.")
KeyId = Annotated[str, typer.Argument(help="From `earmark keys list`.")]


@app.command()
def create(
    tenant: Annotated[str | None, typer.Option(help="A new name makes a new tenant.", show_default="default")] = None,
    scope: Annotated[str, typer.Option(help="agent or admin.")] = "agent",
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Make a key, and print it this once."""
    with client_for(config, data_dir, url) as client:
        reply = client.create_key(tenant, scope)
    if not printed_json(reply, as_json):
        print(reply.key)


@app.command("list")
def list_keys(as_json: AsJson = False, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Show the keys, without their secrets."""
    with client_for(config, data_dir, url) as client:
        reply = client.list_keys()
    if not printed_json(reply, as_json):
        rows = ((key.id, key.tenant, key.scope, key.created_at.date()) for key in reply.keys)
        print_table("Keys", ("id", "tenant", "scope", "date"), rows)


@app.command()
def rotate(key_id: KeyId, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Give a key a new secret, and print it. The old one stops working at once."""
    with client_for(config, data_dir, url) as client:
        print(client.rotate_key(key_id).key)


@app.command()
def revoke(key_id: KeyId, data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Refuse a key from now on."""
    with client_for(config, data_dir, url) as client:
        print(f"Revoked {key_id}, a key of {client.revoke_key(key_id).tenant}.")


@app.command()
def rotate_master(data_dir: DataDir = None, config: Config = None) -> None:
    """Replace master.key, or change to the key in EARMARK_NEW_MASTER_KEY. Stop the sidecar first."""
    from earmark.store.disk.folder import DataFolder, old_ledgers
    from earmark.store.keys.key_files import MASTER_KEY_FILE
    from earmark.store.keys.rotation import rotate_key_file, rotate_to
    from earmark.store.ledger.database import open_ledger

    settings, new = settings_from(config, data_dir=data_dir), os.environ.get("EARMARK_NEW_MASTER_KEY")
    old = settings.master_key.get_secret_value() if settings.master_key else None
    if (new or old) and not re.fullmatch("[0-9a-fA-F]{64}", new or ""):
        message = "Make a key with `openssl rand -hex 32`, store it safely, and give it as EARMARK_NEW_MASTER_KEY."
        raise EarmarkError("bad_settings", message)
    ledger = existing_ledger(settings)
    with (
        closing(DataFolder(settings.data_dir, settings.key_dir)) as folder,
        closing(open_ledger(settings.fleet, ledger)) as database,
    ):
        before = folder.keys.find(MASTER_KEY_FILE)
        if new:
            rotate_to(database, folder, old, new)
        else:
            rotate_key_file(database, folder)
    after = folder.keys.find(MASTER_KEY_FILE)
    print("Set EARMARK_MASTER_KEY to the new key now." if new else f"The new master key is {after}. Back it up.")
    print("Earlier backups open only with the old key, so make a new backup.")
    if before and before != after and before.exists():
        print(f"The old key is still in {before.parent}. Delete that folder when no backup or copy needs it.")
    for copy in old_ledgers(folder.path):
        print(f"{copy} is still under an old key. Delete it.")


@app.command()
def move_out(data_dir: DataDir = None, config: Config = None) -> None:
    """Take master.key and api.key out of a data folder that holds its own. Stop the sidecar first."""
    from earmark.store.disk.folder import DataFolder

    settings = settings_from(config, data_dir=data_dir)
    existing_ledger(settings)
    with closing(DataFolder(settings.data_dir, settings.key_dir)) as folder:
        moved_to = folder.keys.move_out()
    if moved_to:
        print(f"The keys are now in {moved_to}. Back that up, apart from the data.")
        print("Earlier copies of the data folder still hold them, so consider `earmark keys rotate-master`.")
    else:
        print(f"{folder.path} holds no keys.")
