"""Examples as tensors, and the descent on them."""

import random
from collections.abc import Callable, Iterable
from itertools import accumulate

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from earmark_models.analyser_input import CONTEXT_ROLE, windows
from training.analyser.examples import ACTS, AGENT_ACTS, CALLER_ACTS, FLAGS, HEADS, ORDINARY_ACTS, WHEN, Chunk, Example
from training.analyser.network import PADDING, Network

BATCH_TOKENS = 800
IGNORED = -100
WORD_HEADS = [head for head in HEADS if head != "act"]
LOSS_WEIGHTS = {"inside": 5.0, "kind": 1.0, "state": 1.5, "owner": 0.8, "begins": 0.7, "act": 1.5}
OTHER_LOSS_WEIGHT, LEAST_TOKENS = 0.4, 60
# For each token its id, its role and its class under each head; and the acts that the example may be.
Encoded = tuple[list[tuple[int, ...]], list[bool]]
Batch = tuple[torch.Tensor, torch.Tensor]


def encoded(example: Example, tokenizer: Tokenizer) -> Encoded | None:
    """None if the turn does not fit one window."""
    found = list(windows(example.lines, tokenizer))
    if len(found) != 1:
        return None
    placed = [
        list(zip(turn.chunks, accumulate(len(c.text) for c in turn.chunks), strict=True)) for turn in example.turns
    ]
    rows, previous = [], None
    for token, role in zip(found[0].tokens, found[0].roles, strict=True):
        if example.turns[token.line].text[token.start : token.end].strip():
            chunk = next(chunk for chunk, end in placed[token.line] if token.end <= end)
            classes, previous = _classes(chunk, begins=chunk is not previous), chunk
        else:
            classes = {}
        rows.append((token.id, role, *(classes.get(head, IGNORED) for head in WORD_HEADS)))
    any_act = ORDINARY_ACTS + (CALLER_ACTS if example.turns[-1].by_caller else AGENT_ACTS)
    return rows, [act == example.act or (example.act == "any" and act in any_act) for act in ACTS]


def _classes(chunk: Chunk, begins: bool) -> dict[str, int]:
    state = HEADS["state"].index(chunk.state)
    if chunk.kind in ("", WHEN):
        return {"inside": 0, "state": state if chunk.kind else IGNORED}
    flags = {flag: int(mark in chunk.marks) for flag, mark in FLAGS.items()} | {"begins": int(begins)}
    kind, owner = HEADS["kind"].index(chunk.kind), HEADS["owner"].index(chunk.owner)
    return {"inside": 1, "kind": kind, "state": state, "owner": owner, **flags}


def batches(examples: Iterable[Encoded], rng: random.Random) -> list[Batch]:
    """Examples of like length go together, so that little of the work is padding."""
    groups: list[list[Encoded]] = [[]]
    for example in sorted(examples, key=lambda each: len(each[0]) + 4 * rng.random()):
        if len(example[0]) * (len(groups[-1]) + 1) > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(example)
    rng.shuffle(groups)
    padding = (PADDING, 0, *[IGNORED] * len(WORD_HEADS))
    made = []
    for group in groups:
        longest = max(len(rows) for rows, _ in group)
        padded = [rows + [padding] * (longest - len(rows)) for rows, _ in group]
        made.append((torch.tensor(padded), torch.tensor([acts for _, acts in group])))
    return made


def losses(network: Network, batch: Batch) -> torch.Tensor:
    """One for each head."""
    tokens, acts = batch
    hidden = network.states(tokens[..., 0], tokens[..., 1], (tokens[..., 0] != PADDING)[:, None, None, :])[-1]
    *of_words, of_act = network.heads(hidden).split([len(labels) for labels in HEADS.values()], -1)
    found = []
    for at, logits in enumerate(of_words):
        wanted = tokens[..., 2 + at].flatten()
        total = functional.cross_entropy(logits.flatten(0, 1), wanted, reduction="sum", label_smoothing=0.01)
        found.append(total / (wanted != IGNORED).sum().clamp(min=LEAST_TOKENS))
    read = ((tokens[..., 1] < CONTEXT_ROLE) & (tokens[..., 0] != PADDING))[..., None]
    allowed = ((of_act * read).sum(1) / read.sum(1)).log_softmax(-1).masked_fill(~acts, -1e4)
    return torch.stack([*found, -allowed.logsumexp(-1).mean()])


def fit(network: Network, data: list[Batch], rate: float, every_so_often: Callable[[int], None]) -> None:
    groups = [{"params": layer.parameters(), "lr": rate * 0.88**at} for at, layer in enumerate(network.layers[::-1])]
    groups += [{"params": [*network.heads.parameters(), network.roles.weight], "lr": rate * 8}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, 1, 1.5 * (1 - step / len(data)))
    )
    weights = torch.tensor([LOSS_WEIGHTS.get(head, OTHER_LOSS_WEIGHT) for head in HEADS])
    recent = torch.zeros(len(HEADS))
    for step, batch in enumerate(data, 1):
        found = losses(network.train(), batch)
        (found @ weights).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        network.zero_grad()
        recent += found.detach() / 100
        if step % 100 == 0:
            print(f"{step}/{len(data)}", *(f"{n} {v:.3f}" for n, v in zip(HEADS, recent, strict=True)), flush=True)
            recent.zero_()
            every_so_often(step)
