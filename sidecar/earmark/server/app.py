"""The ASGI application."""

from collections.abc import Callable
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from earmark.engine.engine import Engine
from earmark.server.gate import Gate
from earmark.server.live_schema import describe_live_events
from earmark.server.replies import handle_errors
from earmark.server.routes import (
    admin_routes,
    call_routes,
    crm_routes,
    inspector_routes,
    key_routes,
    live_routes,
    matter_routes,
    verb_routes,
)
from earmark.server.routes.probe_routes import probes
from earmark.settings import Limits

SUMMARY = "Memory for voice agents. Live calls use the WebSockets `/v1/live` and `/v1/follow`."


def create_app(engine: Callable[[], Engine | None], limits: Limits) -> FastAPI:
    """`engine()` is None until the models are warm, and raises while a fleet's ledger is out of reach."""
    app = FastAPIOffline(  # its OpenAPI page loads nothing from a CDN
        title="Earmark",
        version=version("earmark"),
        description=SUMMARY,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.add_middleware(Gate, engine=engine, limits=limits)
    handle_errors(app)
    describe_live_events(app)
    for routes in (verb_routes, matter_routes, call_routes, key_routes, admin_routes, live_routes, inspector_routes):
        app.include_router(routes.router)
    app.include_router(crm_routes.router)
    app.include_router(probes(engine))
    return app
