"""What the end-to-end benchmark's figures rest on: its scoring, its prompts and its cache."""

import pytest

from earmark.inspector.comparison import STORY_TOLD_AT
from earmark.inspector.stories import built_in_story
from earmark_pipelines.recall.wording.quoting import estimate_tokens
from evals.agent.parts.contexts import latest, prompt
from evals.agent.parts.llm import Llm, parser_for
from evals.agent.parts.scoring import against, interval, verdict
from support.llama_server import running_llama


@pytest.mark.parametrize(
    ("given", "answer", "expected"),
    [
        ("2023-05-07", "7 May 2023", "right"),
        ("On August 4th", "4 August, 2023", "right"),
        ("4 Aug 2022", "4 August, 2023", "wrong"),
        ("17 May 2023", "7 May 2023", "wrong"),
        ("Ten years ago (2013)", "10 years ago", "right"),
        ("In a slipper", "In Melanie's slipper", "right"),
        ("Melanie", "In Melanie's slipper", "wrong"),
        ("Clarinet", "clarinet and violin", "wrong"),
        ("The blue inhaler", "The blue one", "right"),
        ("2019-03-03 16:00", "4:00", "right"),
        ("Half past 12 in the afternoon", "12:30", "right"),
        ("4 March", "4:00", "wrong"),
        ("4:15 in the evening", "4:00", "stale"),
        ("4:00 or 4:15", "4:00", "stale"),
        ("", "York", "wrong"),
    ],
)
def test_an_answer_is_matched_by_what_it_says_and_not_by_its_form(given, answer, expected):
    assert verdict(given, "What did Melanie say?", answer, outdated=["4:15"]) == expected


def test_the_interval_and_the_sign_test_agree_with_the_textbook():
    assert interval(5, 10) == pytest.approx((0.237, 0.763), abs=0.001)
    assert against(["right"] * 7, ["wrong"] * 6 + ["right"]) == "+6 -0, p = 0.031"


def test_the_history_keeps_its_latest_turns():
    story = built_in_story(STORY_TOLD_AT)
    turns = [turn for call in story.calls for turn in call.turns]
    shown = latest(story, "\n".join(turn.text for turn in turns), most_tokens=100)
    assert 50 < estimate_tokens(shown.text) <= 100
    assert shown.text.split("\n") == [turn.text for turn in turns if turn.id in shown.turn_ids]
    assert turns[-1].id in shown.turn_ids


def test_a_real_server_is_asked_once_for_each_prompt(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("EARMARK_LLM__API_KEY", "a-key")
    asked = prompt("Ada lives in York.", "Where does Ada live?")[-1:]
    with running_llama(tmp_path, "a-key") as url:
        options = parser_for(None).parse_args(["data", "--url", f"{url}/v1", "--cache", str(tmp_path / "answers")])
        reply = Llm(options).ask(asked, max_tokens=3)
    assert reply.text
    assert reply.prompt_tokens > 10
    assert Llm(options).ask(asked, max_tokens=3) == reply  # the server has gone
