"""Makes written examples more like calls: run together, cut into turns, and spelled as a recogniser spells."""

import random
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

from num2words import num2words

from training.analyser.examples import WHEN, Chunk, Example, Said
from training.analyser.markup import drawn

SAYS_WHO = re.compile(r"\b(i|im|ive|my|me|we|our|you|your|yourself)\b", re.IGNORECASE)
OF_A_PATIENT = ("allergy", "medication", "dose", "condition", "implant", "doctor", "age", "diet", "access", "name")
DIGITS = ("code", "reference", "postcode")


def as_in_a_call(example: Example, others: Sequence[Example], rng: random.Random) -> Example:
    """`others` are ordinary examples in the same language."""
    example = _with_unsaid_owners(example)
    turns, other = list(example.turns), rng.choice(others)
    alone = len(turns) == 1 and len(turns[0].text.split()) > 3
    roll = rng.random()
    if roll < 0.14 and len(other.turns) == 1 and other.turns[0].by_caller == turns[-1].by_caller:
        first, second = rng.sample([turns[-1], other.turns[0]], 2) if alone else (turns[-1], other.turns[0])
        turns[-1] = Said(
            first.by_caller, (*first.chunks, Chunk(" " if first.text[-1] in ".?!" else ". "), *second.chunks)
        )
    elif (roll < 0.36 and alone) or (roll < 0.40 and not turns[0].by_caller):
        # What was said before is not said again by this turn.
        turns[:0] = [turn.unlabelled() for turn in other.turns]
    elif roll < 0.50 and alone and turns[0].by_caller:
        turns = _cut(turns[0], rng)
    for change in _changes(example.language, rng):
        turns = [Said(turn.by_caller, tuple(replace(c, text=change(c)) for c in turn.chunks)) for turn in turns]
    if rng.random() < 0.4 and example.language == "en":
        turns = [_as_a_sentence(turn, example.act) for turn in turns]
    return replace(example, turns=tuple(turns))


def _with_unsaid_owners(example: Example) -> Example:
    """In English the words show whether an answer says whom it is about, so `~` is set from them."""
    if example.language != "en" or len(example.turns) < 2 or example.turns[-2].by_caller:
        return example
    mark = "" if SAYS_WHO.search(f"{example.turns[-2].text} {example.turns[-1].text}") else "~"

    def marked(chunk: Chunk) -> Chunk:
        return replace(chunk, marks=chunk.marks.replace("~", "") + mark) if chunk.kind in OF_A_PATIENT else chunk

    return replace(example, turns=tuple(Said(t.by_caller, tuple(map(marked, t.chunks))) for t in example.turns))


def _cut(turn: Said, rng: random.Random) -> list[Said]:
    """Before the first label, so that it is the last piece that completes the fact."""
    words = turn.chunks[0].text.split()
    if turn.chunks[0].kind or len(words) < 2 or all(chunk.kind in ("", WHEN) for chunk in turn.chunks):
        return [turn]
    cuts = sorted({len(words) - rng.choice([0, 0, 1, 2]), rng.randint(1, len(words))} - {0})
    pieces = [" ".join(words[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    last = Said(True, (Chunk(f"{pieces[-1]} ".lstrip()), *turn.chunks[1:]))
    return [*(Said(True, (Chunk(piece),)) for piece in pieces[:-1]), last]


def _as_a_sentence(turn: Said, act: str) -> Said:
    first, *rest = turn.chunks
    stop = [Chunk(".")] if turn.text[-1:].isalnum() and act not in ("question", "request") else []
    return Said(turn.by_caller, (replace(first, text=first.text[:1].upper() + first.text[1:]), *rest, *stop))


def _changes(language: str, rng: random.Random) -> list[Callable[[Chunk], str]]:
    def in_words(chunk: Chunk) -> str:
        if chunk.kind in DIGITS:
            return re.sub(r"\d+", lambda n: " ".join(num2words(int(d), lang=language) for d in n[0]), chunk.text)
        number = r"(?<![\w$:.,])\d{1,3}(?![\w:]|[.,]\d)"
        return re.sub(number, lambda n: num2words(int(n[0]), lang=language).replace("-", " "), chunk.text)

    def stumbling(chunk: Chunk) -> str:
        def stumble(word: re.Match[str]) -> str:
            extra = rng.choice([word[1], *(drawn(f"{language}filler", rng) for _ in range(2))])
            return f"{word[0]}{extra} " if rng.random() < 0.1 else word[0]

        return chunk.text if chunk.kind else re.sub(r"(\S+) ", stumble, chunk.text)

    def unaccented(chunk: Chunk) -> str:
        return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", chunk.text))

    raw = rng.random() < 0.25
    chances: list[tuple[float, Callable[[Chunk], str]]] = [
        (0.25, in_words),
        (0.2, stumbling),
        (0.15, unaccented),
        (0.9 if raw else 0.08, lambda chunk: re.sub(r"[^\[\]]+(?![A-Z_]*\])", lambda run: run[0].lower(), chunk.text)),
        (0.8 if raw else 0.05, lambda chunk: re.sub(r'[,.](?!\d)|[?!;¿¡"]', "", chunk.text)),
        (0.15 if raw else 0.0, lambda chunk: chunk.text.replace("'", "")),
    ]
    return [change for chance, change in chances if rng.random() < chance]
