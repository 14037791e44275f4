"""Serves a model over HTTP."""

import logging
import os
import socket
from typing import Any

from ..inference.loading import Location, load
from .listening import listener

logger = logging.getLogger(__name__)

# Longer than a load balancer's usual minute, so that it never sends a request down a connection that is closing.
_KEEP_ALIVE_SECONDS = 75


def serve(
    model: Location | Any = None, *, host: str = "127.0.0.1", port: int = 8000, token: str | None = None, **options: Any
) -> None:
    """Answer requests in the Hub's inference format until SIGTERM or Ctrl-C, and then finish those in flight.

    Args:
        model: A saved model or a pipeline. By default the bundled taggers.
        host: Any address but a loopback one needs a token.
        port: With 0, any that is free.
        token: What clients must send as their bearer token. By default `CHARWORD_TOKEN`.
        options: Those of `load`.
    """
    try:
        import uvicorn

        from .http_api import build_app, is_loopback
    except ImportError as error:
        extra = 'In a clone of charword, run: pip install ".[serve]"'
        raise ImportError(f"Serving needs more packages ({error}). {extra}") from error
    token = (token or os.environ.get("CHARWORD_TOKEN", "")).strip()
    if not (token or is_loopback(host)):
        raise ValueError(f"Other machines could reach {host!r}, so set CHARWORD_TOKEN to a secret for clients to send.")
    if not (token.isascii() and token.isprintable()):
        raise ValueError("The token travels in a header, so it must be printable ASCII.")
    if callable(model) and options:
        raise ValueError(f"A pipeline is served as it is. Give {', '.join(options)} to `charword.load`.")
    with listener(host, port) as opened:  # Before the model, which may take minutes to fetch
        # Connections inherit it. An answer's body would otherwise wait 40 ms behind its headers.
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        pipeline = model if callable(model) else load(model, **options)
        # The access log would show a text that a client put in the address.
        config = uvicorn.Config(
            build_app(pipeline, token), log_config=None, access_log=False, timeout_keep_alive=_KEEP_ALIVE_SECONDS
        )
        url = f"http://{f'[{host}]' if ':' in host else host}:{opened.getsockname()[1]}"
        logger.info("Serving %s at %s, which %s/docs describes.", pipeline.task, url, url)
        uvicorn.Server(config).run([opened])
