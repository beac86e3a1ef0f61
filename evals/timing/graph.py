"""Frame times of the inspector's graph with 2,000 memories, in headless Chromium. Run it on a quiet machine."""

import random
import shutil
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Page, sync_playwright

from earmark import Client
from earmark.cli.scratch import scratch_sidecar

CALLER = "Pat Longwinded (invented)"
CALLS, TURNS, DAYS_APART = 64, 30, 5
FACTS = {
    "I live in {}.": "Leeds York Bath Derby Exeter Durham Oxford Bristol",
    "I work at {}.": "Aviva Tesco Siemens Barclays Unilever Dyson",
    "I like {}.": "jazz tennis gardening chess sailing pottery cricket baking hiking opera",
    "I take {}.": "ibuprofen metformin aspirin ramipril omeprazole",
    "I'm allergic to {}.": "penicillin peanuts latex",
}
THINGS = ["boiler", "parcel", "invoice", "router", "meter", "fence", "kettle", "refund", "sofa", "ticket", "window"]
HAPPENINGS = ["was late", "came back", "was cancelled", "cost too much", "went missing", "was sorted out"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
# The gaps between frames that the graph painted. It paints nothing while it rests.
RECORD = """() => {
  window.gaps = [];
  let last = null;
  const frame = (time) => {
    if (last !== null) gaps.push(time - last);
    last = document.querySelector("#plot canvas").ariaBusy === "true" ? time : null;
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
}"""


def fill_memory(client: Client) -> None:
    pick = random.Random(0).choice
    for call in range(CALLS):
        patterns = [pick([*FACTS]) for _ in range(3)]
        texts = [pattern.format(pick(FACTS[pattern].split())) for pattern in patterns]
        texts += [f"The {pick(THINGS)} {pick(HAPPENINGS)} on {pick(DAYS)}." for _ in range(TURNS - 1)]
        started_at = datetime.now(UTC) - timedelta(days=(CALLS - call) * DAYS_APART)
        client.remember(
            CALLER, [{"speaker": "caller", "text": each} for each in texts], started_at=started_at, wait=True
        )


def report(page: Page, doing: str) -> None:
    page.wait_for_selector("#plot canvas[aria-busy=true]")
    page.wait_for_selector("#plot canvas[aria-busy=false]")
    gaps = page.evaluate("gaps.splice(0)")
    median, slow = np.percentile(gaps, [50, 95])
    print(
        f"{doing}: {len(gaps)} frames, median {median:.1f} ms, 95th percentile {slow:.1f} ms, worst {max(gaps):.0f} ms"
    )


def measure(url: str, key: str, client: Client) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("chromium-browser"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(f"{url}/inspector/#{urlencode({'key': key, 'caller': CALLER})}")
        page.evaluate(RECORD)
        print(page.locator("#counts", has_text="memories").inner_text())
        report(page, "opening")
        client.recall(CALLER, "What happened to the boiler?")
        report(page, "a recall's glow")
        page.get_by_label("Day").fill(str(CALLS * DAYS_APART // 2))
        report(page, "scrubbing")


def main() -> None:
    with scratch_sidecar(None, speech=False) as found, Client(**found) as client:
        fill_memory(client)
        measure(found["url"], found["api_key"], client)


if __name__ == "__main__":
    main()
