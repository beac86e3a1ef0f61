"""More distinct turns than any one corpus has, embedded as fusion would, and questions to put to them."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.episodes import part_passages, whole_passage
from earmark_pipelines.ports import Vector
from evals.shared.locomo import conversations

TURNS, QUERIES = 100_000, 600


def embedded_turns(data: Path, cache: Path) -> tuple[list[Vector], Vector]:
    """Each turn's vectors, and queries: LoCoMo's questions and turns that were kept out, by turns. It takes minutes."""
    if not cache.exists():
        chats = list(conversations(data / "locomo/locomo.json"))
        asked = [question for chat in chats for question, _ in chat.questions]
        said = [turn.text for chat in chats for call in chat.calls for turn in call]
        texts, dice = list(dict.fromkeys([*said, *_texts(data)])), random.Random(0)
        dice.shuffle(texts)
        pairs = zip(dice.sample(asked, QUERIES // 2), texts[-QUERIES // 2 :], strict=True)
        embedder, blank = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir()), replace(chats[0].calls[0][0], name=None)
        turns = (replace(blank, text=text) for text in texts[:TURNS])
        vectors = [embedder.embed([whole_passage(turn), *part_passages(turn)]).astype(np.float16) for turn in turns]
        queries = embedder.embed([text for pair in pairs for text in pair])
        with cache.open("wb") as file:
            np.savez(file, vectors=np.concatenate(vectors), counts=list(map(len, vectors)), queries=queries)
    with np.load(cache) as saved:
        return np.split(saved["vectors"].astype(np.float32), np.cumsum(saved["counts"])[:-1]), saved["queries"]


def _texts(data: Path) -> Iterator[str]:
    for name in ("training/persona_chat.jsonl", "satisfaction/multiwoz.jsonl", "training/multidogo.jsonl"):
        for row in map(json.loads, (data / name).read_bytes().splitlines()):
            yield from (turn["text"] for turn in row.get("turns", [row]))
    yield from (line.decode().partition("\t")[0] for line in (data / "goemotions/train.tsv").read_bytes().splitlines())
