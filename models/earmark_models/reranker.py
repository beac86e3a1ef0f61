"""A cross-encoder on ONNX Runtime: it reads a query and a passage together, and says how well one answers the other."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from earmark_models.cache import ModelUnavailableError, reranker_folder
from earmark_models.onnx_session import open_session

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a"
MAX_TOKENS = 160
ALWAYS_READ = 6


class CrossEncoder:
    """It is fetched and loaded on first use, which is tried again after a failure. Safe to call from any thread."""

    def __init__(self, name: str, cache_dir: Path, budget_s: float = 0.15) -> None:
        """The budget is CPU time, so a slow machine reads fewer passages, and a busy one does not."""
        self._name = name
        self._cache_dir = cache_dir
        self._budget_s = budget_s
        self._model: _Model | None = None
        self._loading = threading.Lock()

    def relevance(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        model, logits = self._loaded(), list[float]()
        deadline = time.thread_time() + self._budget_s
        # One at a time: on one thread a batch is no faster, and its padding is wasted work.
        for passage in passages:
            if len(logits) >= ALWAYS_READ and time.thread_time() >= deadline:
                break
            logits.append(model.logit(query, passage))
        return np.array(logits, np.float32)

    def _loaded(self) -> "_Model":
        with self._loading:
            if self._model is None:
                folder = reranker_folder(self._name, self._cache_dir)
                try:
                    self._model = _Model(folder)
                except Exception as error:  # the bindings raise nothing more specific
                    raise ModelUnavailableError(
                        f"Could not load the model {self._name!r}: {error}. Delete {folder} to have it fetched again."
                    ) from error
            return self._model


class _Model:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def logit(self, query: str, passage: str) -> float:
        pair = self._tokenizer.encode(query, passage)
        inputs = {"words": pair.ids, "token_types": pair.type_ids, "positions": range(len(pair))}
        return float(
            self._session.run(None, {name: np.array([ids], np.int64) for name, ids in inputs.items()})[0].item()
        )
