"""`earmark admin`: corrections, the audit log and the index. They go through a sidecar."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.common import AsJson, Caller, Config, DataDir, Url
from earmark.cli.terminal import print_table, printed_json
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.wire.admin import AuditEntry

app = typer.Typer(no_args_is_help=True, help="Move calls, merge callers, erase a tenant, and audit erasures.")


@app.command()
def move(
    call_id: Annotated[str, typer.Option(help="A call, live or finished.", show_default=False)],
    to: Annotated[str, typer.Option(help="The caller whose it really is.", show_default=False)],
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Give a call to another caller."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import MoveCall, Moved

    with admin_client(config, data_dir, url) as client:
        moved = client.ask("move", Moved, MoveCall, call_id=call_id, to=to)
    print("Moved the call." if moved.calls else "The call was already theirs.")


@app.command()
def merge(
    caller: Caller,
    into: Annotated[str, typer.Option(help="The caller who remains.", show_default=False)],
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Give all that one caller has to another. A switch that either had turned off is then off, and deletes."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import MergeCallers, Moved

    with admin_client(config, data_dir, url) as client:
        print(f"Merged. Calls moved: {client.ask('merge', Moved, MergeCallers, caller=caller, into=into).calls}.")


@app.command()
def erase_tenant(
    tenant: Annotated[str, typer.Argument(help="From `earmark keys list`.")],
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Erase a tenant's callers, switches and API keys. It cannot be undone."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import ChosenTenant
    from earmark.wire.verbs import Receipt

    with admin_client(config, data_dir, url) as client:
        reply = client.ask("erase_tenant", Receipt, ChosenTenant, tenant=tenant)
    if not printed_json(reply, as_json):
        print_table("Erased", ("what", "count"), reply)


@app.command()
def audit(data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Print the audit log as JSON Lines. Keep a copy elsewhere: a restore and `verify` can use it."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import AuditPage, ReadAudit

    with admin_client(config, data_dir, url) as client:
        after: int | None = 0
        while after is not None:
            page = client.ask("audit", AuditPage, ReadAudit, after=after)
            sys.stdout.writelines(f"{entry.model_dump_json()}\n" for entry in page.entries)
            after = page.next


@app.command()
def verify(
    log: Annotated[Path | None, typer.Option(help="A saved audit log, which the ledger's must continue.")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Check the audit log, and that nothing erased remains. Exits with 1 if it finds anything."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import Verdict, Verify

    saved = saved_log(log)[-1] if log else None
    with admin_client(config, data_dir, url) as client:
        verdict = client.ask("verify", Verdict, Verify, saved=saved)
    if not printed_json(verdict, as_json):
        clean = f"The audit log is whole (entries: {verdict.entries}), and nothing that was erased remains."
        print("\n".join(verdict.findings) or clean)
    raise typer.Exit(bool(verdict.findings))


def reindex(data_dir: DataDir = None, config: Config = None, url: Url = None) -> None:
    """Make the index again from the ledger, which scrubs its files. Calls go on meanwhile."""
    from earmark.cli.admin_client import admin_client
    from earmark.wire.admin import Reindexed

    with admin_client(config, data_dir, url) as client:
        reply = client.ask("reindex", Reindexed)
    print(f"Records {'queued for the Qdrant server' if reply.queued else 'in the new index'}: {reply.records}.")


def saved_log(file: Path) -> list["AuditEntry"]:
    from earmark.wire.admin import AuditEntry

    advice = "Give a file that `earmark admin audit` wrote, unchanged."
    try:
        lines = file.read_bytes().splitlines()
    except OSError as error:
        raise EarmarkError("bad_file", f"Cannot read {file}: {error.strerror}.") from None
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries += [AuditEntry.model_validate_json(line)] if line.strip() else []
        except ValueError:
            raise EarmarkError("bad_file", f"Line {number} of {file} is no audit entry. {advice}") from None
    if not entries:
        raise EarmarkError("bad_file", f"{file} is empty. {advice}")
    return entries
