"""The web application: the page's files, the API and the probes."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from threading import Thread

import structlog
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from feelwire.errors import FeelwireError, InvalidInputError
from feelwire.reasons import shipped_space
from feelwire_workers.board.access import guard
from feelwire_workers.board.api import router
from feelwire_workers.store.base import Store
from feelwire_workers.viewing import Views

_STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # a deleted post must not live on in a cache
}

log = structlog.get_logger()


def create_app(store: Store, token: str | None) -> FastAPI:
    # The framework's own documentation pages load their scripts from the internet.
    app = FastAPI(title="feelwire", version=version("feelwire"), docs_url=None, redoc_url=None)
    app.state.store, app.state.views = store, Views(store)
    app.include_router(router, dependencies=[Depends(guard(token))])
    Thread(target=shipped_space, daemon=True).start()  # before the first viewer has to wait for it

    @app.get("/healthz", include_in_schema=False)
    async def alive() -> Response:
        return PlainTextResponse("ok\n")

    @app.get("/readyz", include_in_schema=False)
    def ready() -> Response:
        try:
            store.shard(0).position()
        except FeelwireError as error:
            log.warning("the store is away", cause=str(error))
            return PlainTextResponse("not ready: store\n", 503)
        return PlainTextResponse("ok\n")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_STATIC / "docs.html")

    @app.exception_handler(FeelwireError)
    async def explain(_: Request, error: FeelwireError) -> Response:
        status = 422 if isinstance(error, InvalidInputError) else 503
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def explain_parameters(_: Request, error: RequestValidationError) -> Response:
        faults = (f"{fault['loc'][1]}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)

    @app.middleware("http")
    async def protect(request: Request, call: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await call(request)
        response.headers.update(_HEADERS)
        return response

    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    return app
