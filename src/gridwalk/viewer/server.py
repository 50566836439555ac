"""The viewer's HTTP server, and the checks that keep other pages and other users out of it."""

import json
import os
import secrets
import shutil
import socket
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from gridwalk.errors import (
    COLLECTED_WARNINGS,
    USES_FLAG_NAMES,
    GridwalkError,
    InputError,
    one_line,
    printable,
    set_context,
)
from gridwalk.io.files import temporary_folder
from gridwalk.viewer.figures import Comparison
from gridwalk.viewer.messages import (
    MALFORMED,
    Reply,
    Request,
    RequestReader,
    SettingError,
    Subject,
    pack,
)
from gridwalk.viewer.scheduling import RequestQueue, SupersededError

_LOOPBACK = "127.0.0.1"
MOST_REQUEST_BYTES = 4 << 20
_MOST_QUEUES = 256
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The address holds the token.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REDIRECT = """<!doctype html><title>gridwalk</title>
<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">Open the map</a>"""
Endpoint = Callable[[HttpRequest], Awaitable[Response]]


class Server:
    """Serves one subject. It listens from the moment that it is made."""

    def __init__(self, subject: Subject, port: int, notes: list[str]) -> None:
        """`notes` are the warnings from reading the files, which the page shows too."""
        self._subject = subject
        self._notes = notes
        self._reader, self._comparison = RequestReader(subject), Comparison(subject)
        self._token = secrets.token_urlsafe(24)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(f"--port is {port}: {cause} (leave it out, for a free one)") from None
        # Connections inherit this. Without it, a short reply waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self.address = f"http://{_LOOPBACK}:{port}/?token={self._token}"
        # Browsers leave out the default port.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}
        self._static = {
            file.name: file.read_bytes()
            for file in (files(__package__) / "static").iterdir()
            if os.path.splitext(file.name)[1] in _MEDIA_TYPES
        }
        self._queue: Callable[[str, str], RequestQueue] = lru_cache(_MOST_QUEUES)(
            lambda page, kind: RequestQueue()
        )
        routes = [
            Route("/", self._guarded(self._serve_file)),
            Route("/{token}/{name}", self._guarded(self._serve_file)),
            Route("/{token}/api/{kind}", self._guarded(self._serve_request), methods=["POST"]),
        ]
        app = Starlette(routes=routes)
        app.router.redirect_slashes = False
        options: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False}
        self._server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, log_level="error", access_log=False, **options)
        )
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )

    def start(self) -> None:
        """Serve on a thread that does not outlive the process, so that Ctrl-C waits for nothing."""
        self._thread.start()

    @contextmanager
    def opened_in_browser(self) -> Iterator[None]:
        """Other users can read a browser's command line, so a private file holds the address."""
        with temporary_folder() as folder:
            page = Path(folder, "gridwalk.html")
            page.write_text(_REDIRECT.format(address=self.address))
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
            yield

    def wait(self) -> None:
        while self._thread.is_alive():
            # Without a timeout, Windows would not deliver Ctrl-C.
            self._thread.join(0.1)

    def stop(self) -> None:
        self._server.should_exit = self._server.force_exit = True
        self.wait()

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def guard(request: HttpRequest) -> Response:
            host = request.headers.get("host")
            token = request.path_params.get("token") or request.query_params.get("token", "")
            # Checking the host defeats DNS rebinding, and the origin, requests from other sites.
            is_local = host in self._hosts
            is_local &= request.headers.get("origin", f"http://{host}") == f"http://{host}"
            if is_local and secrets.compare_digest(token.encode(), self._token.encode()):
                response = await endpoint(request)
            else:
                message = "Open the whole address that `gridwalk view` has printed."
                response = PlainTextResponse(message, 403)
            response.headers.update(_HEADERS)
            return response

        return guard

    async def _serve_file(self, request: HttpRequest) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._static:
            return PlainTextResponse("There is no such file.", 404)
        content = self._static[name].replace(b"%TOKEN%", self._token.encode())
        return Response(content, media_type=_MEDIA_TYPES[os.path.splitext(name)[1]])

    async def _serve_request(self, http: HttpRequest) -> Response:
        kind = http.path_params["kind"]
        if kind == "describe":
            return Response(pack(self._subject.describe() | {"notes": self._notes}))
        if kind not in ("picture", "answer", "probe", "download"):
            return PlainTextResponse("There is no such request.", 404)
        try:
            body = bytearray()
            async for chunk in http.stream():
                body += chunk
                if len(body) > MOST_REQUEST_BYTES:
                    return PlainTextResponse("There is too much to send: undo some of it.", 413)
            message = json.loads(body)
            request = self._reader.read(message)
            queue, serial = self._queue(str(message["lane"]), kind), int(message["serial"])
        except (ClientDisconnect, RecursionError, *MALFORMED):
            return PlainTextResponse("The request cannot be read: reload the page.", 400)
        queue.announce(serial, request.question)
        work = partial(self._respond, kind, request)
        return await run_in_threadpool(_reporting_errors, queue, serial, request, work)

    def _respond(self, kind: str, request: Request) -> Response:
        notes: list[str] = []
        with set_context(USES_FLAG_NAMES, True), set_context(COLLECTED_WARNINGS, notes):
            if kind == "download":
                return _file_response(*self._subject.download(request))
            reply: Reply = getattr(self._comparison if kind == "answer" else self._subject, kind)(
                request
            )
        notes += reply.get("notes", ())
        new = [note for note in dict.fromkeys(map(printable, notes)) if note not in self._notes]
        return Response(pack(reply | {"notes": new}))


def can_show_a_page() -> bool:
    """With no display, Python would start a text browser, which cannot draw the map."""
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return has_display or sys.platform in ("darwin", "win32")


def _reporting_errors(
    queue: RequestQueue, serial: int, request: Request, work: Callable[[], Response]
) -> Response:
    try:
        return queue.run(serial, request.question, work)
    except SupersededError:
        return Response(status_code=204)
    except SettingError as error:
        return PlainTextResponse(_as_text(error), 422, {"Refused-Setting": error.setting})
    except (GridwalkError, OSError) as error:
        return PlainTextResponse(_as_text(error), 400)
    except MemoryError:
        return PlainTextResponse("There is not enough memory (--bounds loads a part).", 400)
    except Exception as error:
        message = f"unexpected {type(error).__name__}: {_as_text(error)} (please report this)"
        return PlainTextResponse(message, 500)


def _as_text(error: Exception) -> str:
    """A file's name in a message may hold bytes that are no text."""
    return one_line(error).encode(errors="replace").decode()


def _file_response(name: str, save: Callable[[str], None]) -> Response:
    """A format that has sidecar files is sent as a zip archive."""
    with ExitStack() as stack:
        folder = stack.enter_context(temporary_folder())
        inner = os.path.join(folder, "files")
        os.mkdir(inner)
        path = os.path.join(inner, name)
        save(path)
        if len(os.listdir(inner)) > 1:
            path = shutil.make_archive(os.path.join(folder, name), "zip", inner)
        clean_up = BackgroundTask(stack.pop_all().close)
        return FileResponse(path, filename=os.path.basename(path), background=clean_up)
