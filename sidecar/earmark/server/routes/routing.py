"""What the JSON routes share."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter

from earmark.errors import EarmarkError
from earmark.server.parsing import BODY, parsed
from earmark.server.replies import ErrorReply
from earmark.store.keys.api_keys import Access


class _ParsedRequest(Request):
    content: Any = None

    async def json(self) -> Any:
        return self.content


class _ParsingRoute(APIRoute):
    """FastAPI would parse on the event loop. Handed a finished model, it only passes it on."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        model = self.body_field.field_info.annotation if self.body_field else None
        if model is None:
            return handler
        shape: TypeAdapter[Any] = TypeAdapter(model)

        async def with_model(unparsed: Request) -> Response:
            request = _ParsedRequest(unparsed.scope, unparsed.receive)
            if body := await request.body():
                request.content = await parsed(request.state.engine.threads, body, shape.validate_python, BODY)
            return await handler(request)

        return with_model


def json_router(prefix: str) -> APIRouter:
    documented_key = Depends(HTTPBearer(auto_error=False))  # for the OpenAPI page; the gate does the checking
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": ErrorReply}}
    return APIRouter(prefix=prefix, route_class=_ParsingRoute, responses=errors, dependencies=[documented_key])


def require_admin(request: Request, action: str) -> Access:
    access: Access = request.state.access
    if access.scope != "admin":
        raise EarmarkError("forbidden", f"An agent key cannot {action}. Use an admin key.", 403)
    return access
