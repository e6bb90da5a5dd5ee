"""The labelling page's server, for one person on this machine."""

import asyncio
import secrets
import socket
from collections.abc import Callable
from importlib.resources import files

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from jinja2 import Environment, PackageLoader
from msgspec import Struct

from demur.errors import InputError
from demur.labelling.sitting import Sitting
from demur.records import DEFINITIONS, Label

_ADDRESS = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Action(Struct, frozen=True):
    showing: str | None = None
    """The reply on the page, so that a second tab or a repeated request can't label another."""
    label: Label | None = None
    """None, sent as a label, undoes the last one."""
    note: str = ""


def _assets() -> dict[str, tuple[str, str]]:
    """The page's files by path, each with its media type. None of them depends on the run."""
    folder = files("demur.labelling") / "page"
    template = Environment(loader=PackageLoader("demur.labelling", "page"), autoescape=True)
    sheets = (files("demur.render") / "templates" / "page.css", folder / "label.css")
    return {
        "": (template.get_template("label.html").render(definitions=DEFINITIONS), "text/html"),
        "label.css": ("".join(sheet.read_text("utf-8") for sheet in sheets), "text/css"),
        "label.js": ((folder / "label.js").read_text("utf-8"), "text/javascript"),
    }


class _Site:
    def __init__(self, sitting: Sitting, port: int) -> None:
        self._sitting, self._assets = sitting, _assets()
        self._token = secrets.token_urlsafe(24)
        # Browsers leave the default port out of Host and Origin.
        self._hosts = {f"{host}:{port}".removesuffix(":80") for host in (_ADDRESS, "localhost")}
        self.url = f"http://{_ADDRESS}:{port}/{self._token}/"
        self.stopped = asyncio.Event()
        self.failure: InputError | None = None

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard])
        app.on_response_prepare.append(self._add_headers)
        app.router.add_get("/{token}/state", self._state)
        app.router.add_post("/{token}/{what:label|note|stop}", self._act)
        app.router.add_get("/{token}/{name:[^/]*}", self._asset)
        app.router.add_get("/{token}", self._add_slash)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        if host not in self._hosts:
            raise web.HTTPForbidden(text="This page answers only at the address that demur label printed.")
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            raise web.HTTPForbidden(text="This request did not come from the labelling page.")
        token = request.match_info.get("token", "")
        if not (token.isascii() and secrets.compare_digest(token, self._token)):
            raise web.HTTPForbidden(text="Open the whole link that demur label printed. It is new each time.")
        return await handler(request)

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def _add_slash(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{self._token}/")

    async def _asset(self, request: web.Request) -> web.Response:
        if (asset := self._assets.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(text=asset[0], content_type=asset[1])

    async def _state(self, request: web.Request, status: int = 200) -> web.Response:
        return web.json_response(body=msgspec.json.encode(self._sitting.view()), status=status)

    async def _act(self, request: web.Request) -> web.Response:
        try:
            action = msgspec.json.decode(await request.read(), type=_Action)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"That is not a label: {error}") from None
        what = request.match_info["what"]
        if what == "stop":
            self.stopped.set()
        # Nothing is awaited between this check and the write, so two requests can't both pass it.
        if action.showing != self._sitting.showing:
            return await self._state(request, 200 if what == "stop" else web.HTTPConflict.status_code)
        try:
            if what != "label":
                self._sitting.keep_note(action.note)
            elif action.label is None:
                self._sitting.undo(action.note)
            else:
                self._sitting.label(action.label, action.note)
        except InputError as error:
            self.failure = error
            self.stopped.set()
            # The error names the run's folder, which may name the model.
            raise web.HTTPInternalServerError(
                text="It could not be written; the terminal says why."
            ) from None
        return await self._state(request)


async def serve(sitting: Sitting, port: int, on_url: Callable[[str], None]) -> None:
    """Serve the page until the person stops it there. Port 0 takes any that is free."""
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise InputError(
            f"Port {port} can't be used ({error.strerror}). Give another --port, or leave it out."
        ) from error
    with listener:
        site = _Site(sitting, listener.getsockname()[1])
        runner = web.AppRunner(site.application(), access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            on_url(site.url)
            await site.stopped.wait()
        finally:
            await runner.cleanup()
    if site.failure:
        raise site.failure
