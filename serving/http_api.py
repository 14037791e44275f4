"""The routes of `charword serve`, with their refusals and their OpenAPI page."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from ipaddress import ip_address
from secrets import compare_digest
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..model_cards.examples import invented_inputs
from .inference_format import REQUEST_TYPES, InferenceRequest, explained
from .request_queue import BATCH_BYTES, RequestQueue

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 8_000_000
_BODY_SECONDS = 60
# For a gateway that keeps `Authorization` for a token of its own, such as that of Inference Endpoints.
_TOKEN_HEADER = "X-API-Key"
_REFUSALS = {
    400: "The body is not JSON",
    401: "The token is missing or wrong",
    413: "The request is over a limit",
    422: "The inputs or the parameters do not suit the model",
    503: "The queue is full",
}


class Refusal(BaseModel):
    error: str


def build_app(pipeline: Any, token: str | None) -> FastAPI:
    request_type = REQUEST_TYPES[pipeline.task]
    examples = list(map(request_type.example, invented_inputs(pipeline)))
    _warm_up(pipeline, examples)
    # A long request has a queue of its own, so that no sentence waits for a book.
    short_requests, long_requests = RequestQueue(pipeline), RequestQueue(pipeline)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(queue.run()) for queue in (short_requests, long_requests)]
            yield
            for worker in workers:
                worker.cancel()

    app = FastAPIOffline(
        title="charword", summary=pipeline.task, version=version("charword"), redoc_url=None, lifespan=lifespan
    )

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, refusal: HTTPException) -> Response:
        return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)

    refusals: dict[int | str, Any] = {code: {"model": Refusal, "description": why} for code, why in _REFUSALS.items()}

    @app.post("/", response_model=request_type.answer_type, responses=refusals)
    async def infer(http: Request) -> Response:
        """Runs the model on one input, or on a list of them."""
        _check_access(http, token)
        body = await _body(http)
        queue = long_requests if len(body) > BATCH_BYTES else short_requests
        try:
            outcome = await queue.outcome(_parsed(body, request_type), len(body), http.is_disconnected)
        except asyncio.QueueFull:
            raise HTTPException(503, "The queue is full. Try again shortly.", {"Retry-After": "1"}) from None
        if isinstance(outcome, Exception):
            raise _failure(outcome)
        return Response(outcome, media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is ready, and needs no token."""
        return {"status": "ok", "task": pipeline.task}

    _describe_request(app, request_type, examples[0], bool(token))
    return app


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _warm_up(pipeline: Any, examples: list[Any]) -> None:
    """Loads all that the first requests would, so that a missing package stops the start."""
    sources = getattr(getattr(pipeline, "tokenizer", None), "sources", None)
    if not (sources and sources.unportable):  # Such a segmenter's words may come with each request.
        pipeline(examples)


def _check_access(http: Request, token: str | None) -> None:
    if token:
        scheme, _, bearer = http.headers.get("Authorization", "").partition(" ")
        offered = (bearer.strip() if scheme.lower() == "bearer" else "", http.headers.get(_TOKEN_HEADER, ""))
        if not any(compare_digest(each.encode(), token.encode()) for each in offered):
            message = f"Send the server's token as `Authorization: Bearer TOKEN` or as `{_TOKEN_HEADER}: TOKEN`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    elif not is_loopback(http.url.hostname or ""):  # A web page can point a name of its own at this machine.
        raise HTTPException(403, "A server that is called by any name but localhost needs CHARWORD_TOKEN.")


async def _body(http: Request) -> bytes:
    body, announced = bytearray(), int(http.headers.get("Content-Length", 0))
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for part in http.stream():
                body += part
                if max(announced, len(body)) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"A request may have {MAX_BODY_BYTES:,} bytes. Send fewer texts in each.")
    except (TimeoutError, ClientDisconnect):
        message = f"The body did not arrive whole within {_BODY_SECONDS} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    return bytes(body)


def _parsed(body: bytes, request_type: type[InferenceRequest]) -> InferenceRequest:
    try:
        request = request_type.model_validate_json(body)
    except ValidationError as error:
        is_json = error.errors(include_input=False)[0]["type"] != "json_invalid"
        raise HTTPException(422 if is_json else 400, explained(error)) from None
    if excess := request.excess():
        raise HTTPException(413, excess)
    return request


def _failure(error: Exception) -> HTTPException:
    if isinstance(error, ValueError):  # How a pipeline refuses an input
        return HTTPException(422, str(error))
    # Not its message, which may quote the text.
    name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s at:\n%s", name, frames.rstrip())
    return HTTPException(500, f"The model failed with {name}: {error}")


def _describe_request(app: FastAPI, request_type: type[InferenceRequest], example: Any, has_token: bool) -> None:
    """The route reads its own body, so as to refuse one early, and FastAPI cannot tell what it takes."""
    document, schema = app.openapi(), request_type.model_json_schema(ref_template="#/components/schemas/{model}")
    route, components = document["paths"]["/"]["post"], document["components"]
    components["schemas"] |= schema.pop("$defs")
    content = {"application/json": {"schema": schema, "example": {"inputs": example}}}
    route["requestBody"] = {"required": True, "content": content}
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        route["security"] = [{"token": []}]
    app.openapi = lambda: document  # type: ignore[method-assign]
