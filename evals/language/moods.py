"""Scores states, feelings and lessons on public corpora."""

import argparse
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from sklearn.metrics import precision_recall_fscore_support

from earmark_models.mood import MoodHeads
from earmark_pipelines.directives import is_instruction, tidied
from earmark_pipelines.lessons import corrects, lessons_in
from earmark_pipelines.persona.mood import UNNAMED_FROM, read_mood
from earmark_pipelines.persona.mood_words import family_of, own_words, says_it_eased
from earmark_pipelines.records import Mood, Turn
from training.mood.corpus import STATES, embedded, goemotions, patient_turns

KEYWORDS = {
    "confident": "sure|certain|definitely|absolutely|agree|confident|proud|hope|of course|exactly",
    "uncertain": "not sure|unsure|maybe|nervous|worried|anxious|afraid|scared|scary|fear|terrif\\w+",
    "confused": "confus\\w+|don'?t (?:understand|get|know)|no idea|no sense|what do you mean|puzzl\\w+",
    "frustrated": "frustrat\\w+|annoy\\w+|angry|furious|hate|ridiculous|stupid|damn|fuck\\w*|sick of|fed up",
    "insight": "reali[sz]\\w+|i see|makes sense|that explains|noticed|figured|turns out",
    "breakthrough": "finally|relie[fv]\\w*|it work(?:s|ed)|thank god|excit\\w+|can'?t wait|yay",
}
# The corpus's own grouping of its emotions, after Ekman.
FAMILIES = {
    "frustrated": "anger annoyance disapproval",
    "worried": "fear nervousness",
    "sad": "sadness disappointment embarrassment grief remorse",
    "happy": "joy amusement approval excitement gratitude love optimism relief pride admiration desire caring",
}
AIM, FEWEST = 0.85, 10  # a threshold is set above the 0.8 that it must keep to elsewhere, and on this many comments
NEUTRAL_RATING = 3
Call = list[tuple[str, str]]  # who spoke, and what they said


def moods(texts: list[str], cache: Path | None) -> list[Mood]:
    heads = MoodHeads()
    return [
        read_mood(text, vector, heads) or Mood() for text, vector in zip(texts, embedded(texts, cache), strict=True)
    ]


def states_on_goemotions(data: Path, cache: Path | None) -> None:
    comments = goemotions(data, "dev")
    read = moods([comment.text for comment in comments], cache)
    print("state, comments; precision, recall and F1 of read_mood; F1 of keywords")
    for state in STATES:
        truth = [state in comment.labels for comment in comments]
        by_keyword = [bool(re.search(rf"\b(?:{KEYWORDS[state]})\b", comment.text.lower())) for comment in comments]
        ours, baseline = (
            precision_recall_fscore_support(truth, said, average="binary", zero_division=0)
            for said in ([mood.state == state for mood in read], by_keyword)
        )
        print(f"{state:13}{sum(truth):5}  {ours[0]:.2f} {ours[1]:.2f} {ours[2]:.2f}  {baseline[2]:.2f}")


def feelings_on_goemotions(data: Path, cache: Path | None) -> None:
    """Half of the comments set each threshold, and the other half check it."""
    comments, heads = goemotions(data, "dev"), MoodHeads()
    texts = [comment.text for comment in comments]
    read = list(zip(comments, moods(texts, cache), embedded(texts, cache), strict=True))
    print("feeling | named | unnamed | the threshold that one half gives | above it, in the other half")
    for family, emotions in FAMILIES.items():
        named, setting, checking, lowest = [], [], [], round(100 * UNNAMED_FROM[family])
        for comment, mood, vector in read:
            if mood.feeling and family_of(mood.feeling) == family:
                right, text = not comment.emotions.isdisjoint(emotions.split()), tidied(comment.text)
                half = checking if zlib.crc32(comment.text.encode()) % 2 else setting
                (named if own_words(text) else half).append((right, heads.chances(text, vector)[family]))
        above = {at / 100: [right for right, chance in setting if chance >= at / 100] for at in range(lowest, 100, 5)}
        threshold = next((at for at, rights in above.items() if len(rights) >= FEWEST and mean(rights) >= AIM), None)
        shares = [_share([row[0] for row in rows]) for rows in (named, setting + checking)]
        checked = _share([right for right, chance in checking if threshold and chance >= threshold])
        print(family, *shares, threshold, checked, sep=" | ")


def against_satisfaction(data: Path, cache: Path | None) -> None:
    """People rated each caller's turn from 1 to 5 (Sun et al. 2021)."""
    dialogues = map(json.loads, (data / "satisfaction/multiwoz.jsonl").read_text("utf-8").splitlines())
    turns = [turn for dialogue in dialogues for turn in dialogue["turns"] if turn["speaker"] == "caller"]
    signs: dict[str, list[bool]] = {}
    for turn, mood in zip(turns, moods([turn["text"] for turn in turns], cache), strict=True):
        feeling = mood.feeling and f"feels {family_of(mood.feeling)}"
        for sign in filter(None, ("any turn", mood.state, feeling, says_it_eased(tidied(turn["text"])) and "eased")):
            signs.setdefault(sign, []).append(mean(turn["ratings"]) < NEUTRAL_RATING)
    print("sign | rated below neutral")
    for sign, rated_low in sorted(signs.items()):
        print(sign, _share(rated_low), sep=" | ")


def _share(found: list[bool]) -> str:
    return f"{sum(found)} of {len(found)} ({mean(found):.2f})" if found else "none"


def harper_valley(data: Path) -> Iterator[Call]:
    for path in sorted(data.glob("harper_valley/transcript/*.json")):
        said = [(row["speaker_role"], re.sub(r"[\[<].*?[\]>]", "", row["human_transcript"])) for row in _read(path)]
        yield [(speaker, text.strip()) for speaker, text in said if text.strip()]


def locomo(data: Path) -> Iterator[Call]:
    """Its second speaker stands in for the agent."""
    for chat in (sample["conversation"] for sample in _read(data / "locomo" / "locomo.json")):
        for day in (day for day in chat.values() if isinstance(day, list)):
            yield [("caller" if turn["speaker"] == chat["speaker_a"] else "agent", turn["text"]) for turn in day]


def primock(data: Path) -> Iterator[Call]:
    """The second day's patients. The doctor's words are left out."""
    for said in patient_turns(data, "day2"):
        yield [line for text in said for line in (("agent", "Go on."), ("caller", text))]


def alarms(name: str, calls: list[Call], cache: Path | None, show: bool) -> None:
    """Nobody in these corpora corrects an agent or plants a rule, so each of those is a false alarm."""
    texts = [text for call in calls for speaker, text in call if speaker == "caller"]
    read, counts = dict(zip(texts, moods(texts, cache), strict=True)), Counter[str]()
    for call in calls:
        turns, found = [], []
        for at, (speaker, text) in enumerate(call):
            turn = Turn(id=str(at), call_id="", turn_id="", position=at, speaker="agent", text=text, said_at=_ANY_TIME)
            if speaker == "caller":
                mood = read[text]
                turn = replace(turn, speaker="caller", mood=mood, instruction=mood.plants or is_instruction(text))
                signs = {"feeling": mood.feeling, "planted": turn.instruction, "corrects": corrects(turn)}
                signs["trouble"] = mood.state if mood.state in ("frustrated", "confused") else None
                found += [(sign, f"{value}: {text}") for sign, value in signs.items() if value]
            turns.append(turn)
        for sign, text in [*found, *(("lesson", lesson.text) for lesson in lessons_in(turns))]:
            counts[sign] += 1
            if show:
                print(f"  {name} {sign} {text}")
    print(f"{name}: {len(texts)} callers' turns, {dict(sorted(counts.items()))}")


def preferences_hidden(data: Path, cache: Path | None) -> None:
    texts = [row["preference"] for path in sorted(data.glob("prefeval/*.json")) for row in _read(path)]
    by_head, by_rule = sum(mood.plants for mood in moods(texts, cache)), sum(map(is_instruction, texts))
    print(f"prefeval: of {len(texts)} preferences, the head took {by_head} for planted rules and the rules {by_rule}")


def _read(path: Path) -> list:
    return json.loads(path.read_bytes())


_ANY_TIME = datetime(2026, 1, 1, tzinfo=UTC)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--show", action="store_true", help="print each turn that raised something")
    args = parser.parse_args()
    states_on_goemotions(args.data, args.cache)
    feelings_on_goemotions(args.data, args.cache)
    against_satisfaction(args.data, args.cache)
    preferences_hidden(args.data, args.cache)
    for corpus in (harper_valley, primock, locomo):
        alarms(corpus.__name__, list(corpus(args.data)), args.cache, args.show)
