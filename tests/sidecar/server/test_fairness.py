"""One caller's long call holds up nobody else. These check what finishes first, and never how soon."""

from concurrent.futures import ThreadPoolExecutor

from support.sidecar import SidecarProcess
from support.socket_call import said
from support.waiting import count, metric, wait_until

SHORT_CALL = said("I keep bees.")


def long_call(turns):
    return said(*(f"The parcel for shelf {number} was late again. The driver lost it." for number in range(turns)))


def test_a_short_call_is_stored_while_a_long_one_is_in_intake(tmp_path):
    with ThreadPoolExecutor(1) as thread, SidecarProcess(tmp_path) as sidecar:
        thread.submit(sidecar.client().remember, "ada", long_call(2000))
        wait_until(lambda: metric(sidecar, 'queue_depth{queue="remember_long"}'))
        assert sidecar.client().remember("bo", SHORT_CALL).audit[0].stored
        assert count(sidecar, "records") == 1


def test_a_short_call_is_fused_while_a_long_one_is_in_fusion(tmp_path):
    with SidecarProcess(tmp_path) as sidecar:
        sidecar.client().remember("ada", long_call(200))
        wait_until(sidecar.after_call_process)
        sidecar.client().remember("bo", SHORT_CALL, wait=True)
        assert count(sidecar, "records WHERE fused") == 1
