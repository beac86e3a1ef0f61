"""Where a primer goes among messages in OpenAI's format."""

from typing import Any


def with_primer(messages: list[Any], primer: str) -> list[Any]:
    """It goes in a copy of the caller's message: models with a strict order of roles refuse two of those in a row."""
    if turns := [at for at, message in enumerate(messages) if role_of(message) == "user"]:
        at = turns[-1]
        content = messages[at].get("content") or ""
        content = f"{primer}\n{content}" if isinstance(content, str) else [text_part(primer), *content]
        return [*messages[:at], messages[at] | {"content": content}, *messages[at + 1 :]]
    # Before anything that the agent has said or done, since a user may not follow a tool.
    at = next((at for at, message in enumerate(messages) if role_of(message) == "assistant"), len(messages))
    return [*messages[:at], {"role": "user", "content": primer}, *messages[at:]]


def text_part(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def role_of(message: object) -> str | None:
    return message.get("role") if isinstance(message, dict) else None
