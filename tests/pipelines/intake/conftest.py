"""An analyser that marks what a test tells it to, so that intake's own decisions are tested apart from the weights."""

import re
from dataclasses import replace

import numpy as np
import pytest

from earmark_models.analyser import WORD
from earmark_pipelines.factual import Extractor, load_relations


class Scripted:
    version = "scripted"

    def __init__(self, labels, spans, acts):
        """`spans` gives words their kind and its chance. `acts` gives a turn's text its acts' chances."""
        self.labels, self.spans, self.acts = labels, spans, acts
        self.read = []

    def score(self, lines):
        text = lines[-1][1]
        self.read.append(text)
        words = [(len(lines) - 1, *word.span()) for word in WORD.finditer(text)]
        chances = {head: np.zeros((len(words), len(labels)), np.float32) for head, labels in self.labels.items()}
        for rows in chances.values():
            rows[:, 0] = 1
        chances["act"] = np.array([[self.acts.get(text, {}).get(act, 0) for act in self.labels["act"]]], np.float32)
        for said, (kind, chance) in self.spans.items():
            for found in re.finditer(re.escape(said), text):
                rows = [at for at, (_, start, _) in enumerate(words) if found.start() <= start < found.end()]
                chances["inside"][rows] = 1 - chance, chance
                chances["kind"][rows] = np.eye(len(self.labels["kind"]))[self.labels["kind"].index(kind)]
                chances["begins"][rows[0]] = 0, 1
        return [(words, 0, chances)]


@pytest.fixture
def scripted(intake, analyser, embedder):
    def build(spans=(), acts=()):
        scorer = Scripted(analyser.labels, dict(spans), dict(acts))
        return replace(intake, extractor=Extractor(scorer, embedder, load_relations()), moods=None), scorer

    return build
