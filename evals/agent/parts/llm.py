"""The LLM under test: any OpenAI-compatible server, or SmolLM2 in this process. Its answers are cached by prompt."""

import argparse
import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
from pydantic import SecretStr

from earmark.llm_endpoint import completions_url, headers_for
from earmark_models.cache import default_cache_dir
from evals.agent.parts.smollm import SmolLm
from evals.agent.parts.smollm_graph import MODEL

Messages = list[dict[str, str]]


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("data", type=Path, help="the folder of public corpora")
    add("--url", help="an OpenAI-compatible server, with any key in EARMARK_LLM__API_KEY; left out, SmolLM2 runs here")
    add("--model", default=MODEL, help="the server's name for its model")
    add("--folder", type=Path, default=default_cache_dir() / "smollm2", help="for SmolLM2's converted weights, 1.7 GB")
    add("--threads", type=int, default=2, help="for SmolLM2")
    add("--cache", type=Path, help="a file of answers, so that only a new prompt costs time")
    return parser


class Llm:
    def __init__(self, options: argparse.Namespace, window: int = 2048) -> None:
        self._options, self._window = options, window
        kept = options.cache.read_text().splitlines() if options.cache and options.cache.exists() else []
        self._answers = {key: Reply(*reply) for key, *reply in map(json.loads, kept)}

    def ask(self, messages: Messages, max_tokens: int, **more: Any) -> Reply:
        asked = [self._options.url, self._options.model, messages, max_tokens, more]
        if (key := hashlib.sha256(json.dumps(asked).encode()).hexdigest()) not in self._answers:
            reply = self._answers[key] = self.ask_afresh(messages, max_tokens, **more)
            if self._options.cache:
                with self._options.cache.open("a") as file:
                    print(json.dumps([key, reply.text, reply.prompt_tokens]), file=file)
        return self._answers[key]

    def ask_afresh(self, messages: Messages, max_tokens: int, **more: Any) -> Reply:
        request = {"model": self._options.model, "messages": messages, "max_tokens": max_tokens, "temperature": 0}
        answered = self._complete(request | more)
        return Reply(answered["choices"][0]["message"]["content"] or "", answered["usage"]["prompt_tokens"])

    @cached_property
    def _complete(self) -> Callable[[dict[str, Any]], Any]:
        if not self._options.url:
            return SmolLm(self._options.folder, self._options.threads, self._window).complete
        url, key = completions_url(self._options.url), SecretStr(os.environ.get("EARMARK_LLM__API_KEY", ""))
        http = httpx.Client(headers=headers_for(url, key), timeout=600)
        return lambda request: http.post(url, json=request).raise_for_status().json()
