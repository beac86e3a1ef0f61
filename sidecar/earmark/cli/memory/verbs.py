"""The five verbs, from the shell."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from earmark.cli.common import AsJson, Caller, Config, DataDir, Url, client_for
from earmark.cli.terminal import console, plain, print_table, printed_json
from earmark.errors import EarmarkError
from earmark.wire.verbs import Forgotten

At = Annotated[str | None, typer.Option(help="As of this time (ISO 8601).", show_default="now")]


def remember(
    caller: Caller,
    said: Annotated[list[str] | None, typer.Argument(help="What the caller said, one turn each.")] = None,
    file: Annotated[Path | None, typer.Option(help='JSON: a list of {"speaker", "text"}. - reads stdin.')] = None,
    call_id: Annotated[str | None, typer.Option(help="The same call sent twice is stored once.")] = None,
    started_at: Annotated[str | None, typer.Option(help="ISO 8601, with the caller's UTC offset.")] = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Store one finished call."""
    if bool(said) == bool(file):
        raise EarmarkError("bad_request", "Give the caller's words, or --file, but not both.")
    turns = _read_turns(file) if file else [{"speaker": "caller", "text": text} for text in said or ()]
    with client_for(config, data_dir, url) as client:
        reply = client.remember(caller, turns, call_id=call_id, started_at=started_at, wait=True)
    if not printed_json(reply, as_json):
        console.print(
            plain(f"Call {reply.call_id}: stored {sum(a.stored for a in reply.audit)} of {len(turns)} turns.")
        )
        print_table("Not stored", ("turn", "reason"), ((a.turn_id, a.reason) for a in reply.audit if not a.stored))


def recall(
    query: Annotated[str, typer.Argument(help="What the caller is saying now.")],
    caller: Caller,
    limit: Annotated[int, typer.Option(help="How many memories to list.")] = 5,
    max_tokens: Annotated[int | None, typer.Option(help="The primer's budget.")] = None,
    mode: Annotated[str, typer.Option(help="auto, hybrid, semantic, temporal or priority.")] = "auto",
    thorough: Annotated[bool, typer.Option("--thorough", help="Take longer to rank better.")] = False,
    at: At = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Show the primer for a query, and the memories that rank highest."""
    options: dict[str, Any] = {"limit": limit, "max_tokens": max_tokens, "mode": mode, "thorough": thorough, "at": at}
    with client_for(config, data_dir, url) as client:
        reply = client.recall(caller, query, **options)
    if not printed_json(reply, as_json):
        console.print(plain(reply.primer or "The primer is empty: nothing remembered helps."))
        rows = ((f"{m.score:.1f}", m.said_at.date(), m.text) for m in reply.memories)
        print_table("\nMemories", ("score", "date", "text"), rows)


def inspect(
    caller: Caller,
    at: At = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Show everything that is remembered of a caller."""
    with client_for(config, data_dir, url) as client:
        reply = client.inspect(caller, at=at)
    if not printed_json(reply, as_json):
        facts = ((f.id, f.said_at.date(), f.status + ", critical" * f.critical, f.text) for f in reply.facts)
        print_table("Facts", ("id", "date", "status", "text"), facts)
        print_table("Promises", ("id", "status", "text"), ((p.id, p.status, p.text) for p in reply.promises))
        print_table("Matters", ("id", "kind", "text"), ((m.id, m.kind, m.text) for m in reply.matters))
        lessons = ((m.id, m.status, f"{m.helped}/{m.applied}", m.text) for m in reply.lessons)
        print_table("Lessons", ("id", "status", "helped", "text"), lessons)
        for title, memories in (("Traits", reply.traits), ("Feelings", reply.feelings)):
            print_table(title, ("id", "date", "text"), ((m.id, m.said_at.date(), m.text) for m in memories))
        episodes = ((e.id, e.said_at.date(), e.status, e.text) for e in reply.episodes)
        print_table("Episodes", ("id", "date", "status", "text"), episodes)
        print_table(
            "Calls", ("id", "date", "turns"), ((c.call_id, c.started_at.date(), len(c.turns)) for c in reply.calls)
        )
        if not (reply.calls or reply.facts or reply.matters):
            console.print("Nothing is remembered of this caller.")


def forget(
    caller: Caller,
    memory_id: Annotated[str | None, typer.Option(help="Only this memory.")] = None,
    call_id: Annotated[str | None, typer.Option(help="Only this call.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would erase and change, and stop.")] = False,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Erase a memory, a call, or with neither id the whole caller. It cannot be undone."""
    target: dict[str, Any] = {"memory_id": memory_id, "call_id": call_id, "dry_run": dry_run or None}
    with client_for(config, data_dir, url) as client:
        reply = client.forget(caller, **{name: value for name, value in target.items() if value is not None})
    if printed_json(reply, as_json):
        return
    if reply.callers or reply.calls or reply.records:
        _print_receipt(reply)
    elif memory_id or call_id:
        console.print(f"That caller has no such {'memory' if memory_id else 'call'}, so nothing was changed.")
    else:
        console.print(plain(f"Nobody was found with the id {caller!r}, so nothing was changed."))


def sleep(
    caller: Annotated[str | None, typer.Option(help="Only this caller.")] = None,
    at: At = None,
    as_json: AsJson = False,
    data_dir: DataDir = None,
    config: Config = None,
    url: Url = None,
) -> None:
    """Summarise, retire and apply retention now."""
    with client_for(config, data_dir, url) as client:
        reply = client.sleep(caller, at=at)
    if not printed_json(reply, as_json):
        print_table("Sleep", ("what", "count"), reply)


def _print_receipt(receipt: Forgotten) -> None:
    counts = {"callers": receipt.callers, "calls": receipt.calls, "records": receipt.records}
    counts |= {"of which only in part": receipt.shortened} if receipt.shortened else {}
    print_table("Would erase" if receipt.dry_run else "Erased", ("what", "count"), counts.items())
    lists = {"Memories that go": receipt.erased, "Believed instead": receipt.changed, "Kept": receipt.kept}
    for title, memories in lists.items():
        print_table(title, ("kind", "memory"), ((m.kind + ", critical" * m.critical, m.text or m.id) for m in memories))
    print_table("Turns", ("now", "afterwards"), ((turn.text, turn.left or "(erased)") for turn in receipt.turns))
    if receipt.dry_run:
        console.print("Nothing was changed.")


def _read_turns(file: Path) -> Any:
    try:
        return json.loads(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except OSError as error:
        raise EarmarkError("bad_file", f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EarmarkError("bad_file", f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise EarmarkError("bad_json", f"{file} is not valid JSON: {error}.") from None
