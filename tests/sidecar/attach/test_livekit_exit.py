import subprocess
import sys

import pytest

from support.sidecar import clean_environment

pytest.importorskip("livekit.rtc")

EXITS_WHILE_LIVEKIT_IS_LOGGING = """
import atexit, logging, threading
from earmark.attach.livekit.exiting import exit_after_livekit

exit_after_livekit()
logging_began, livekit_has_stopped = threading.Event(), threading.Event()
atexit.register(livekit_has_stopped.set)

class Slow(logging.Handler):
    def handle(self, record):
        logging_began.set()
        livekit_has_stopped.wait()

logging.getLogger("livekit").setLevel(logging.DEBUG)
logging.getLogger("livekit").addHandler(Slow())

from livekit import rtc

rtc.AudioResampler(16_000, 8_000)
assert logging_began.wait(60)
"""


def test_a_process_exits_cleanly_while_a_native_thread_of_livekit_is_in_python():
    environment = clean_environment(LIVEKIT_RTC_DEBUG="1")
    ran = subprocess.run([sys.executable, "-c", EXITS_WHILE_LIVEKIT_IS_LOGGING], env=environment, capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
