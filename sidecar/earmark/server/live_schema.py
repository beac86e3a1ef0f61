"""Adds the live socket's events to the OpenAPI schema, which has no place of its own for a WebSocket."""

from typing import Any, Literal

from fastapi import FastAPI
from pydantic import TypeAdapter

from earmark.wire import live

EVENTS: dict[str, tuple[Any, Literal["validation", "serialization"]]] = {
    "HostEvent": (live.HostEvent, "validation"),
    "SidecarEvent": (live.SidecarEvent, "serialization"),
}


def describe_live_events(app: FastAPI) -> None:
    of_routes = app.openapi

    def openapi() -> dict[str, Any]:
        document = of_routes()
        for name, (events, mode) in EVENTS.items():
            # A prefix, since a route's model may have the same name as an event.
            schema = TypeAdapter(events).json_schema(mode=mode, ref_template=f"#/components/schemas/{name}{{model}}")
            parts = {name + model: part for model, part in schema.pop("$defs").items()}
            document["components"]["schemas"] |= parts | {name: schema}
        return document

    app.openapi = openapi  # type: ignore[method-assign]
