"""Write a small data folder in today's format, for every later version's tests to open. The callers are invented.

python scripts/write_format_fixture.py
"""

import json
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark import Client
from earmark.cli.admin_client import AdminClient
from earmark.server.run import running_here
from earmark.settings import load_settings
from earmark.store.disk.folder import FORMAT
from earmark.wire.feed import FeedStatus

TARGET = Path(__file__).parents[1] / f"tests/sidecar/store/format-{FORMAT}"
KEYS = {"api_key": "a-key-for-tests", "master_key": "0f" * 32}
SEEN_AT = "2026-09-01T00:00:00Z"


def caller(text: str, **more: object) -> dict[str, object]:
    return {"speaker": "caller", "text": text, **more}


def agent(text: str, **more: object) -> dict[str, object]:
    return {"speaker": "agent", "text": text, **more}


def store_one_of_everything(client: AdminClient) -> None:
    screen = {"app": "portal", "interaction": "viewing", "title": "Repairs"}
    first = [
        caller("I live in Oslo. My boiler is a Thornycroft.", prosody={"pitch_median_hz": 180}, screen=screen),
        agent("Booked a visit.", tool={"name": "book", "ok": True}),
        agent("We'll call you back about the boiler tomorrow."),
        caller("I am furious about the last invoice."),
        agent("Your reference is 4471."),
        caller("You are speaking too fast. Please always read numbers out slowly."),
    ]
    allergy = {"record_id": "row-7", "relation": "allergy", "value": "latex"}
    client.remember("ada", first, facts=[allergy], started_at="2026-03-10T21:30:00-07:00", wait=True)
    with client.live(caller="ada", started_at="2026-04-01T09:00:00+02:00", agent="reception") as call:
        call.transcript("caller", "I moved to Valencia.")
        call.end(wait=True)
    for day, thing in enumerate(("inhaler", "cream", "eye drops"), 1):
        turns = [caller("Lovely weather today."), caller(f"Can you renew the repeat prescription for the {thing}?")]
        client.remember("ada", turns, started_at=f"2026-05-0{day}T10:00:00Z", wait=True)
    client.feedback("ada", "helped", query="Which boiler do I have?", at="2026-06-01T00:00:00Z")
    client.sleep("ada", at="2026-07-01T00:00:00Z")
    client.consent("bo", prosody=False)
    client.remember("cy", [caller("I keep bees.")], wait=True)
    client.forget("cy")
    client.create_matter("ada", "ticket", about="the lift", reference="T-55")
    client.ask("feed/start", FeedStatus)
    while not client.changes().changes:
        time.sleep(0.1)


def main() -> None:
    TARGET.mkdir()  # a released format's folder is never written again
    with TemporaryDirectory() as folder:
        with running_here(load_settings(data_dir=folder, speech={"enabled": False}, **KEYS)) as url:
            client = AdminClient(url, KEYS["api_key"])
            store_one_of_everything(client)
            clinic_key = client.create_key("clinic").key
            mornings = [caller("I prefer mornings.")]
            Client(url, clinic_key).remember("ada", mornings, started_at="2026-04-02T09:00:00Z", wait=True)
            seen = {
                key: Client(url, key).inspect("ada", at=SEEN_AT).model_dump(mode="json")
                for key in (KEYS["api_key"], clinic_key)
            }
        for name in ("ledger.db", "format"):
            shutil.copyfile(Path(folder, name), TARGET / name)
    (TARGET / "inspected.json").write_text(json.dumps({"at": SEEN_AT, "by_key": seen}) + "\n")


if __name__ == "__main__":
    main()
