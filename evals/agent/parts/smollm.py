"""SmolLM2 on ONNX Runtime, for a machine with no LLM server. Like one, it keeps the last prompt's keys and values.

conda-forge's llama.cpp is built without AVX, and is too slow on a CPU for hundreds of prompts.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from evals.agent.parts.smollm_graph import Weights, fetched, write

CHUNK = 256  # tokens read in one pass
CPU = Path("/proc/cpuinfo")


class SmolLm:
    def __init__(self, folder: Path, threads: int, window: int) -> None:
        import onnxruntime  # after earmark_models, which turns its telemetry off

        config = json.loads(fetched("config.json").read_bytes())
        self._weights, self._end = Weights(fetched("model.safetensors")), config["eos_token_id"]
        self._tokenizer = Tokenizer.from_file(str(fetched("tokenizer.json")))
        if not (graph := folder / "model.onnx").exists():
            folder.mkdir(parents=True, exist_ok=True)
            write(config, self._weights, graph)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        if not (CPU.exists() and "vnni" in CPU.read_text()):  # half the speed, but sums would overflow
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(graph, options)
        self._binding = self._session.io_binding()
        self._binding.bind_output(self._session.get_outputs()[0].name)
        for cache in self._session.get_inputs()[3:]:
            room = np.zeros([window if size == "window" else size for size in cache.shape], np.float32)
            shared = onnxruntime.OrtValue.ortvalue_from_numpy(room)
            self._binding.bind_ortvalue_input(cache.name, shared)
            self._binding.bind_ortvalue_output(f"new.{cache.name}", shared)
        self._window = window
        self._read: list[int] = []

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """Takes and gives OpenAI's shapes. It is greedy, and its JSON mode only opens the object."""
        opening = '{"' if "response_format" in request else ""
        chat = "".join(f"<|im_start|>{each['role']}\n{each['content']}<|im_end|>\n" for each in request["messages"])
        prompt = self._tokenizer.encode(f"{chat}<|im_start|>assistant\n{opening}").ids
        if len(prompt) + request["max_tokens"] > self._window:
            raise ValueError(f"A prompt of {len(prompt)} tokens and its answer don't fit a window of {self._window}.")
        said: list[int] = []
        while len(said) < request["max_tokens"] and (token := self._next(prompt + said)) != self._end:
            said.append(token)
        message = {"content": opening + self._tokenizer.decode(said)}
        return {"choices": [{"message": message}], "usage": {"prompt_tokens": len(prompt)}}

    def _next(self, tokens: list[int]) -> int:
        pairs = zip(self._read, tokens[:-1], strict=False)
        known = next((at for at, (old, new) in enumerate(pairs) if old != new), min(len(self._read), len(tokens) - 1))
        for start in range(known, len(tokens), CHUNK):
            end = min(start + CHUNK, len(tokens))
            self._binding.bind_cpu_input("embedded", self._weights.rows("embed_tokens", tokens[start:end])[None])
            self._binding.bind_cpu_input("last", np.array([end - 1], np.int32))
            self._binding.bind_cpu_input("length", np.array([end], np.int32))
            self._session.run_with_iobinding(self._binding)
        self._read = tokens
        return int(self._binding.get_outputs()[0].numpy().argmax())
