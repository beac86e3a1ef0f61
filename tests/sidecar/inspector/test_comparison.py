import json
import subprocess
import time
from datetime import UTC, datetime

import pytest
from websockets.sync.client import connect

from earmark.errors import EarmarkError
from earmark.inspector.stories import built_in_story, locomo_stories
from support.llm_server import LlmServer, Reply, saying
from support.sidecar import EARMARK, clean_environment
from support.socket_call import PATIENCE_S

SAID = ["I adopted a greyhound called Comet.", "I am learning the cello.", "We painted the kitchen yellow."]


def locomo(**changes):
    turns = [{"speaker": "Ada", "dia_id": f"D1:{at}", "text": text} for at, text in enumerate(SAID, 1)]
    conversation = {"session_1_date_time": "1:56 pm on 8 May, 2023", "session_1": turns} | changes
    questions = [
        {"question": "What is the greyhound called?", "answer": "Comet", "evidence": ["D1:1"], "category": 4},
        {"question": "When did Ada start the cello?", "answer": 2023, "evidence": ["D1:2; D1:3"], "category": 2},
        {"question": "What is the cat called?", "evidence": ["D1:1"], "category": 5},
        {"question": "Where is the evidence?", "answer": "Lost", "evidence": ["D9:9"], "category": 1},
    ]
    return [{"conversation": conversation, "qa": questions}]


def comparing(sidecar):
    url = f"{sidecar.url.replace('http', 'ws')}/v1/inspector/compare"
    return connect(url, additional_headers={"Authorization": f"Bearer {sidecar.key}"}, proxy=None)


def bench(*arguments, **variables):
    environment = clean_environment(**variables)
    return subprocess.run([*EARMARK, "bench", *arguments], env=environment, capture_output=True, text=True)


def test_locomo_questions_without_an_answer_or_evidence_are_left_out():
    [story] = locomo_stories(locomo())
    assert [(each.answer, each.evidence) for each in story.questions] == [
        ("Comet", {"D1:1"}),
        ("2023", {"D1:2", "D1:3"}),
    ]


@pytest.mark.parametrize(
    ("parsed", "cause"),
    [
        ({}, "valid list"),
        ([], "no question has evidence"),
        (locomo(session_1_date_time="Tuesday"), "session_1_date_time"),
        (locomo(session_1=[{"speaker": "Ada", "dia_id": "D1:1"}]), "text"),
        (locomo(session_1=[{"speaker": "Ada", "dia_id": "D1:1", "text": "Hi"}] * 2), "same dia_id"),
    ],
)
def test_a_bad_locomo_file_is_refused_with_its_cause(parsed, cause):
    with pytest.raises(EarmarkError, match=cause):
        locomo_stories(parsed)


def test_the_story_is_scored_and_leaves_no_caller_behind(sidecar, private):
    story = built_in_story(datetime.now(UTC))
    ids = {turn.id for call in story.calls for turn in call.turns}
    assert all(question.evidence | question.stale <= ids for question in story.questions)
    with comparing(sidecar) as socket:
        socket.send("{}")
        *_, result = map(json.loads, socket)
    history, vectors, top_five, primer = result["contenders"]
    assert (history["evidence"], history["stale"], history["correct"]) == (1, 1, None)
    assert top_five["evidence"] > vectors["evidence"] > 0.5
    assert primer["stale"] == top_five["stale"] == 0 < vectors["stale"]
    assert 0 < primer["tokens"] < history["tokens"] / 5
    assert private("callers", containing="comparison-").json()["names"] == []


def test_a_comparison_that_is_stopped_leaves_no_caller_behind(sidecar, private):
    with comparing(sidecar) as socket:
        socket.send("{}")
        while json.loads(socket.recv(PATIENCE_S))["done"] < 2:
            pass
    give_up = time.monotonic() + PATIENCE_S
    while private("callers", containing="comparison-").json()["names"]:
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_an_llm_grades_answers_and_its_failure_loses_no_other_figure(tmp_path):
    file = tmp_path / "locomo.json"
    file.write_text(json.dumps(locomo()), "utf-8-sig")
    with LlmServer() as llm:
        llm.script("start the cello", Reply(status=401))
        llm.script("Judge whether", *(saying(json.dumps({"correct": each})) for each in (True, False, True, True)))
        llm.script("in a few words", saying('{"answer": "It is Comet"}'))
        settings = {"URL": llm.url, "MODEL": "any", "REQUESTS_PER_MINUTE": "60000"}
        ran = bench(file, "--json", **{f"EARMARK_LLM__{name}": value for name, value in settings.items()})
    result = json.loads(ran.stdout)
    assert [each["correct"] for each in result["contenders"]] == [1, 0, 1, 1]
    assert (result["questions"], result["graded"]) == (2, 1)
    assert "401" in result["llm_error"]
    assert result["contenders"][0]["evidence"] == 1
    assert all("It is Comet" in asked.body and "adopted" not in asked.body for asked in llm.about("Judge whether"))


def test_bench_explains_a_file_that_is_not_json(tmp_path):
    (tmp_path / "cut.json").write_text("[{")
    ran = bench(tmp_path / "cut.json")
    assert ran.returncode == 1
    assert "cut.json is not valid JSON" in ran.stderr
