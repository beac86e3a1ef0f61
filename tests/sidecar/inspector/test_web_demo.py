import signal
import subprocess
from urllib.parse import parse_qsl, urlsplit

from earmark import Client
from support.sidecar import EARMARK, clean_environment
from support.socket_call import PATIENCE_S


def test_the_story_has_a_move_a_dispute_a_hesitant_yes_a_lesson_and_a_sleep(tmp_path):
    environment = clean_environment(BROWSER="true", TMPDIR=str(tmp_path), EARMARK_SPEECH__THREADS="1")
    command = [*EARMARK, "demo", "--web", "--fast"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = urlsplit(next(line for line in demo.stdout if line.startswith("The inspector:")).split()[-1])
            assert any(line.startswith("The story is told") for line in demo.stdout)
            told = dict(parse_qsl(link.fragment))
            with Client(f"http://{link.netloc}", told["key"]) as client:
                memory = client.inspect(told["caller"])
        finally:
            demo.send_signal(signal.SIGTERM)
        assert demo.wait(PATIENCE_S) == 0
    assert "invented" in told["caller"]
    statuses = {(fact.value, fact.status) for fact in memory.facts}
    assert statuses >= {("Leeds", "historical"), ("York", "active"), ("penicillin", "disputed")}
    assert [turn.stance for turn in memory.calls[-1].turns if turn.speaker == "caller"][-1] == "hesitant"
    [lesson] = memory.lessons
    assert "one digit at a time" in lesson.text
    assert lesson.applied
    assert any(episode.kind == "summary" for episode in memory.episodes)
    assert not list(tmp_path.glob("earmark-*"))
