"""The first layers of a multilingual MiniLM, with a vocabulary cut to the languages in use, and the heads."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from earmark_models.analyser_input import ROLES
from training.analyser.examples import HEADS

BASE, REVISION = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
LAYERS, WIDTH, ATTENTION_HEADS = 8, 384, 12  # eight layers of twelve are what a turn's 15 ms can pay for
POOLED_LAYERS = (0, 2, 4)  # early ones, which still hold the topic after training
PIECES = 52_000
PADDING = 1
DROPOUT = 0.1
Weights = dict[str, torch.Tensor]


def base(texts: Iterable[str]) -> tuple[Tokenizer, Weights]:
    """It keeps the pieces that `texts` use, and then the commonest that are spelled with their letters."""
    folder = Path(snapshot_download(BASE, revision=REVISION, allow_patterns=["tokenizer.json", "model.safetensors"]))
    described = json.loads((folder / "tokenizer.json").read_bytes())
    described |= {"padding": None, "truncation": None, "added_tokens": [], "post_processor": None}
    vocabulary = described["model"]["vocab"]
    found = Tokenizer.from_str(json.dumps(described)).encode_batch(list(texts))
    kept = {*range(4), *(piece for each in found for piece in each.ids)}
    common = re.compile("\u2581?[ -~áéíóúüñÁÉÍÓÚÑ¿¡£€]*")
    spelled = (at for at, (piece, _) in enumerate(vocabulary) if at not in kept and common.fullmatch(piece))
    kept.update(sorted(spelled, key=lambda at: (len(vocabulary[at][0]) > 2, -vocabulary[at][1]))[: PIECES - len(kept)])
    # A caller who says "</s>" must not get the separator.
    described["model"]["vocab"] = [[f"\0{at}", 0.0] if at < 4 else vocabulary[at] for at in sorted(kept)]
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.word_embeddings.weight"] = weights["embeddings.word_embeddings.weight"][sorted(kept)]
    return Tokenizer.from_str(json.dumps(described)), weights


def _loaded(module: nn.Module, weights: Weights, *names: str) -> nn.Module:
    module.load_state_dict({part: torch.cat([weights[f"{n}.{part}"] for n in names]) for part in module.state_dict()})
    return module


class Layer(nn.Module):
    def __init__(self, weights: Weights, at: str) -> None:
        super().__init__()
        projections = (f"{at}.attention.self.{name}" for name in ("query", "key", "value"))
        self.project = _loaded(nn.Linear(WIDTH, 3 * WIDTH), weights, *projections)
        self.mix = _loaded(nn.Linear(WIDTH, WIDTH), weights, f"{at}.attention.output.dense")
        self.mixed_norm = _loaded(nn.LayerNorm(WIDTH, 1e-12), weights, f"{at}.attention.output.LayerNorm")
        self.widen = _loaded(nn.Linear(WIDTH, 4 * WIDTH), weights, f"{at}.intermediate.dense")
        self.narrow = _loaded(nn.Linear(4 * WIDTH, WIDTH), weights, f"{at}.output.dense")
        self.norm = _loaded(nn.LayerNorm(WIDTH, 1e-12), weights, f"{at}.output.LayerNorm")

    def forward(self, hidden: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        split = self.project(hidden).view(hidden.shape[0], -1, 3, ATTENTION_HEADS, WIDTH // ATTENTION_HEADS)
        attended = functional.scaled_dot_product_attention(*split.permute(2, 0, 3, 1, 4).unbind(0), attn_mask=mask)
        hidden = self.mixed_norm(hidden + self.mix(attended.transpose(1, 2).flatten(2)))
        added = self.narrow(functional.gelu(self.widen(hidden)))
        return self.norm(hidden + functional.dropout(added, DROPOUT, self.training))


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        # Frozen, so that words which training never meets stay comparable with those that it does.
        self.pieces = nn.Embedding.from_pretrained(weights["embeddings.word_embeddings.weight"])
        self.places = nn.Embedding.from_pretrained(weights["embeddings.position_embeddings.weight"][:128])
        self.roles = nn.Embedding.from_pretrained(
            weights["embeddings.token_type_embeddings.weight"][[0] * ROLES], freeze=False
        )
        self.norm = _loaded(nn.LayerNorm(WIDTH, 1e-12), weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(weights, f"encoder.layer.{at}") for at in range(LAYERS))
        self.heads = nn.Linear(WIDTH, sum(map(len, HEADS.values())))
        self.bridge = nn.Linear(WIDTH * len(POOLED_LAYERS), WIDTH).requires_grad_(False)

    def states(self, ids: torch.Tensor, roles: torch.Tensor, mask: torch.Tensor | None = None) -> list[torch.Tensor]:
        embedded = self.norm(self.pieces(ids) + self.places(torch.arange(ids.shape[1])) + self.roles(roles))
        states = [functional.dropout(embedded, DROPOUT, self.training)]
        for layer in self.layers:
            states.append(layer(states[-1], mask))
        return states

    @staticmethod
    def pooled(states: list[torch.Tensor]) -> torch.Tensor:
        return torch.cat([states[at][:, 1:-1].mean(1) for at in POOLED_LAYERS], -1)

    def forward(self, ids: torch.Tensor, roles: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.states(ids, roles)
        return self.heads(states[-1]), self.bridge(self.pooled(states))
