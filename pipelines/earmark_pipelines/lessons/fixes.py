"""Lessons that are a fix: steps that the caller said worked, or a tool call that failed and then did."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from earmark_pipelines.directives import tidied
from earmark_pipelines.lessons.bounds import permits
from earmark_pipelines.lessons.lesson import Lesson
from earmark_pipelines.lessons.steps import MOST_STEPS, STEP_WORDS, actions_in
from earmark_pipelines.lessons.wording import clipped, cue, says_it_failed, says_it_worked
from earmark_pipelines.records import Turn, UnderstoodTurn
from earmark_pipelines.redaction.vocabulary import fold
from earmark_pipelines.words import content_words, sentences, terms

WITHIN_TURNS = 24
ASKING_TURNS = 12  # from the problem to the first step
TRYING_TURNS = 5  # from the last step to the word that it worked
THANKING_TURNS = 2  # or to mere thanks, which may be for anything
LONGEST_THANKS = 12  # words
STEPS_THAT_IMPLY_A_PROBLEM = 3
PROBLEM_WORDS = 24
CALL_WORDS = 30


def fixes_in(turns: Sequence[Turn]) -> Iterator[Lesson]:
    since = 0
    for at, turn in enumerate(turns):
        confirmed = turn.speaker == "caller" and _confirms(turn, turns[at + 1 : at + 3])
        if confirmed and (lesson := _fix(turns[max(since, at - WITHIN_TURNS) : at], turn)):
            since = at + 1
            yield lesson


def tool_fixes_in(turns: Sequence[Turn]) -> Iterator[Lesson]:
    calls = [(turn, turn.tool) for turn in turns if turn.tool]
    if all(tool.ok for _, tool in calls):
        return
    requests = [
        said for said in turns if said.speaker == "caller" and not said.instruction and content_words(said.text)
    ]
    failed_at: dict[str, int] = {}
    for at, (turn, tool) in enumerate(calls):
        if not tool.ok:
            failed_at[tool.name] = at
        elif (failure := failed_at.pop(tool.name, None)) is not None:
            failed = calls[failure][0]
            worked = [call for call, use in calls[failure + 1 : at + 1] if use.ok][-MOST_STEPS:]
            steps = tuple(clipped(call.text, CALL_WORDS) for call in worked)
            if not any(permits(call.text) for call in (failed, *worked)):
                earlier = bisect_left(requests, failed.position, key=lambda said: said.position)
                request = requests[max(0, earlier - 1) : earlier]
                yield Lesson(
                    id=f"lesson:{failed.id}",
                    text=f"after this failed: {clipped(failed.text, CALL_WORDS)}; {_what_worked(steps)}",
                    said_at=turn.said_at,
                    turns=(failed, *worked, *request),
                    standing=False,
                    trigger=" ".join([tool.name.replace("_", " "), *(clipped(r.text, PROBLEM_WORDS) for r in request)]),
                    steps=steps,
                    matter=f"tool {tool.name}",
                    subject=frozenset(terms(failed.text)),
                    wants=frozenset(terms(" ".join(steps))),
                )


def _confirms(turn: UnderstoodTurn, following: Sequence[Turn]) -> bool:
    """Whether the caller says that it worked. "Great, it's restarting" is no end if more steps follow."""
    breakthrough, short = turn.mood and turn.mood.state == "breakthrough", turn.text.count(" ") < LONGEST_THANKS
    if not breakthrough and not (short and cue("delighted").search(turn.text.lower())):
        return False
    words = fold(tidied(turn.text))
    replies = [reply.text for reply in following if reply.speaker == "agent" and not reply.tool]
    if cue("own_doing").match(words):
        return False
    if says_it_worked(words):
        return not any(cue("goes_on").match(fold(reply)) and actions_in(reply) for reply in replies)
    reported = short and (breakthrough or cue("report").search(words)) and not cue("deferred").search(words)
    return bool(reported) and not says_it_failed(words) and not any(map(actions_in, replies))


def _fix(before: Sequence[Turn], confirmation: Turn) -> Lesson | None:
    told = [turn for turn in before if turn.speaker == "caller" and content_words(turn.text)]
    problem = next((turn for turn in told if _is_problem(turn)), None)
    tried = _last_attempt([turn for turn in before if not problem or turn.position > problem.position])
    credited = cue("credits_the_agent").search(fold(confirmation.text)) and says_it_worked(confirmation.text)
    if credited or sum(len(actions) for _, actions in tried) >= STEPS_THAT_IMPLY_A_PROBLEM:
        # Then there was a problem and a fix, even if their words are in no list.
        tried = tried or _last_advice(before)
        earlier = [turn for turn in told if tried and turn.position < tried[0][0].position]
        problem = problem if problem in earlier else max(earlier, key=lambda turn: len(turn.text), default=None)
    steps = tuple(step for _, actions in tried for step in actions)[-MOST_STEPS:]
    if not problem or not steps or problem.instruction or confirmation.instruction:
        return None
    asking, trying = tried[0][0].position - problem.position, confirmation.position - tried[-1][0].position
    if asking > ASKING_TURNS or trying > (TRYING_TURNS if says_it_worked(confirmation.text) else THANKING_TURNS):
        return None
    situation = clipped(_from_the_problem_on(problem.text), PROBLEM_WORDS)
    if permits(situation) or any(permits(turn.text) for turn, _ in tried):
        return None
    return Lesson(
        id=f"lesson:{tried[0][0].id}",
        text=f"{situation.rstrip('?!')}: {_what_worked(steps)}",
        said_at=confirmation.said_at,
        turns=(problem, *(turn for turn, _ in tried), confirmation),
        standing=False,
        trigger=f"how to fix: {situation}",
        steps=steps,
        matter="fix",
        subject=frozenset(terms(" ".join(content_words(cue("problem").sub(" ", fold(situation)))))),
        wants=frozenset(terms(" ".join(steps))),
    )


def _from_the_problem_on(text: str) -> str:
    """A long turn loses the greetings and the like before its problem."""
    words = tidied(text)
    found = cue("problem").search(fold(words))
    if not found or len(words.split()) <= PROBLEM_WORDS:
        return words
    return " ".join([*words[: found.start()].split()[-PROBLEM_WORDS // 2 :], words[found.start() :]])


def _is_problem(turn: UnderstoodTurn) -> bool:
    troubled = turn.mood and turn.mood.state in ("frustrated", "confused")
    return bool(troubled or cue("problem").search(fold(tidied(turn.text))))


def _last_attempt(turns: Sequence[Turn]) -> list[tuple[Turn, list[str]]]:
    """The agent's turns that gave steps, less those that the caller said had failed."""
    tried: list[tuple[Turn, list[str]]] = []
    failed = False
    for turn in turns:
        if turn.speaker == "caller":
            failed = failed or says_it_failed(turn.text)
        elif not turn.tool and (actions := actions_in(turn.text)):
            if failed and not cue("goes_on").match(fold(turn.text)):
                tried = []
            tried.append((turn, actions))
            failed = False
    return tried


def _last_advice(turns: Sequence[Turn]) -> list[tuple[Turn, list[str]]]:
    for turn in reversed(turns):
        advice = [said for said in sentences(turn.text) if len(content_words(said)) >= 2 and not said.endswith("?")]
        if turn.speaker == "agent" and not turn.tool and advice:
            return [(turn, [clipped(said, STEP_WORDS) for said in advice])]
    return []


def _what_worked(steps: tuple[str, ...]) -> str:
    numbered = "; ".join(f"{number}) {step}" for number, step in enumerate(steps, 1))
    return f"what worked was {numbered}" if len(steps) > 1 else f"what worked was: {steps[0]}"
