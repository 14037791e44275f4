"""Runs `charword serve` in a thread, on a free port of the loopback address."""

import json
import queue
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from unittest.mock import patch
from urllib.parse import urlsplit

import uvicorn


@contextmanager
def running(serve):
    """Gives the address of the server that the function `serve` starts."""
    started, run = queue.Queue(), uvicorn.Server.run

    def announced(server, listeners):
        started.put((server, listeners[0].getsockname()[1]))
        run(server, listeners)

    def work():
        try:
            serve()
        finally:
            started.put(None)

    with patch.object(uvicorn.Server, "run", announced):
        (thread := threading.Thread(target=work, daemon=True)).start()
        found = started.get()
    assert found, "The server did not start."
    server, port = found
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


def connect(url):
    return HTTPConnection(urlsplit(url).netloc, timeout=300)


def ask(url, body=None, headers=None, path="/"):
    """The status and the JSON of the answer. Without a body, it is a GET."""
    connection = connect(url)
    content = json.dumps(body).encode() if isinstance(body, (dict, list)) else body
    connection.request("GET" if body is None else "POST", path, content, headers or {})
    with connection.getresponse() as response:
        answer = response.status, json.load(response)
    connection.close()
    return answer
