"""Every error leaves as `{"error": {"code", "message"}}`."""

from collections.abc import Mapping

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from earmark.errors import EarmarkError
from earmark.wire.base import explain


class Problem(BaseModel):
    code: str
    message: str


class ErrorReply(BaseModel):
    error: Problem


def json_reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")


def error_reply(error: EarmarkError, headers: Mapping[str, str] | None = None) -> Response:
    return json_reply({"error": {"code": error.code, "message": error.message}}, error.status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(EarmarkError)
    async def refused(_: Request, error: EarmarkError) -> Response:
        return error_reply(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        within_body = [found | {"loc": found["loc"][1:] or ("the body",)} for found in error.errors()]
        return error_reply(EarmarkError("bad_request", explain(within_body), 422))

    @app.exception_handler(HTTPException)
    async def misrouted(_: Request, error: HTTPException) -> Response:
        code = {404: "not_found", 405: "method_not_allowed", 413: "body_too_large"}.get(
            error.status_code, "bad_request"
        )
        return error_reply(EarmarkError(code, f"{error.detail}. See /docs.", error.status_code), error.headers)

    @app.exception_handler(Exception)
    async def crashed(_: Request, __: Exception) -> Response:
        return error_reply(EarmarkError("internal", "The request failed. The server's log says why.", 500))
