"""Puts a primer into a Pipecat context, and takes it out again."""

from typing import Any

from pipecat.processors.aggregators.llm_context import LLMContext


class PrimerPlacer:
    """It goes in a copy of the caller's message: models with a strict order of roles refuse two of those in a row."""

    def __init__(self) -> None:
        self._issued: set[str] = set()  # known by their text, since a host may copy messages and providers reject tags

    def put(self, context: LLMContext, primer: str) -> None:
        """In place of any earlier one. With "", the messages are as the host made them."""
        if primer:
            self._issued.add(primer)
        if not self._issued:
            return
        messages = [own for message in context.get_messages() if (own := self._without_primer(message)) is not None]
        if primer:
            turns = [at for at, message in enumerate(messages) if _role(message) == "user"]
            if turns:
                messages[turns[-1]] = _with_primer(messages[turns[-1]], primer)
            else:  # before anything that the agent has said or done, since a user may not follow a tool
                at = next((at for at, message in enumerate(messages) if _role(message) == "assistant"), len(messages))
                messages.insert(at, {"role": "user", "content": primer})
        context.set_messages(messages)

    def _without_primer(self, message: Any) -> Any:
        """None if it was nothing else."""
        content = message.get("content") if _role(message) == "user" else None
        for primer in self._issued:
            if content == primer:
                return None
            if isinstance(content, str) and content.startswith(f"{primer}\n"):
                return message | {"content": content.removeprefix(f"{primer}\n")}
            if isinstance(content, list) and _part(primer) in content:
                return message | {"content": [part for part in content if part != _part(primer)]}
        return message


def _with_primer(message: Any, primer: str) -> Any:
    content = message.get("content") or ""
    return message | {"content": f"{primer}\n{content}" if isinstance(content, str) else [_part(primer), *content]}


def _part(primer: str) -> dict[str, str]:
    return {"type": "text", "text": primer}


def _role(message: object) -> str | None:
    return message.get("role") if isinstance(message, dict) else None
