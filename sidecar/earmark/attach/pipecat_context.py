"""Puts a primer into a Pipecat context, and takes it out again."""

from typing import Any

from pipecat.processors.aggregators.llm_context import LLMContext

from earmark.attach.chat_messages import role_of, text_part, with_primer


class PrimerPlacer:
    def __init__(self) -> None:
        self._issued: set[str] = set()  # known by their text, since a host may copy messages and providers reject tags

    def put(self, context: LLMContext, primer: str) -> None:
        """In place of any earlier one. With "", the messages are as the host made them."""
        if primer:
            self._issued.add(primer)
        if not self._issued:
            return
        messages = [own for message in context.get_messages() if (own := self._without_primer(message)) is not None]
        context.set_messages(with_primer(messages, primer) if primer else messages)

    def _without_primer(self, message: Any) -> Any:
        """None if it was nothing else."""
        content = message.get("content") if role_of(message) == "user" else None
        for primer in self._issued:
            if content == primer:
                return None
            if isinstance(content, str) and content.startswith(f"{primer}\n"):
                return message | {"content": content.removeprefix(f"{primer}\n")}
            if isinstance(content, list) and text_part(primer) in content:
                return message | {"content": [part for part in content if part != text_part(primer)]}
        return message
