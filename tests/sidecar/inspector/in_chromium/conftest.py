import shutil
from pathlib import Path
from urllib.parse import quote, urlencode

import numpy as np
import pytest
import soundfile

from support.socket_call import PATIENCE_S

CLIPS = Path(__file__).parents[3] / "clips"


# Not the session's: while Playwright runs, this thread has an event loop, and no asyncio test could start.
@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Its microphone says "My pharmacy is the one next to the library", once."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on the PATH")
    speech, rate = soundfile.read(CLIPS / "pharmacy.ogg")
    microphone = tmp_path_factory.mktemp("microphone") / "speech.wav"
    # It plays from the moment that the microphone opens, and the call takes a little longer to start.
    soundfile.write(microphone, np.pad(speech, (2 * rate, 2 * rate)), rate, "PCM_16")
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    playwright.expect.set_options(timeout=PATIENCE_S * 1000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, sidecar, caller):
    """Opens the page. By the end it must have had no script error, and have asked only the sidecar for anything."""
    faults, urls, sidecars = [], [], [sidecar.url]
    with browser.new_context(locale="en-GB", timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", lambda request: urls.append(request.url.partition("#")[0]))

        def open_page(key=sidecar.key, caller=caller, of=sidecar, fragment=None):
            sidecars.append(of.url)
            fields = urlencode({"key": key, "caller": caller} if key else {}, quote_via=quote)
            page = context.new_page()
            page.on("websocket", lambda socket: urls.append(socket.url.replace("ws", "http", 1)))
            page.goto(f"{of.url}/inspector/#{fragment or fields}")
            if key:
                page.wait_for_selector("#connection.up", state="attached")
            return page

        yield open_page
    assert not faults
    assert all(url.startswith(tuple(sidecars)) and sidecar.key not in url for url in urls)
