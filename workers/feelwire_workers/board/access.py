"""Who may read the API: anyone on this machine, or whoever has the token."""

import hmac
import ipaddress
import re
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from feelwire.errors import InvalidInputError
from feelwire_workers.settings.board import BoardSettings
from feelwire_workers.settings.section import reveal

_TOKEN = re.compile(r"[!-~]{16,}")
_PORT = re.compile(r":\d+\Z")

_Offered = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def read_token(settings: BoardSettings, *, required: bool) -> str | None:
    token = reveal(settings.token, settings.token_file)
    if token is None and required:
        raise InvalidInputError(
            f"a board on {settings.host} can be reached from other machines, so it needs a token: "
            "set FEELWIRE_BOARD_TOKEN or FEELWIRE_BOARD_TOKEN_FILE"
        )
    if token is not None and not _TOKEN.fullmatch(token):
        raise InvalidInputError(
            "the board's token must be 16 or more ASCII characters, without spaces"
        )
    return token


def guard(token: str | None) -> Callable[..., Awaitable[None]]:
    async def require_token(offered: _Offered) -> None:
        given = offered.credentials if offered else ""
        if not hmac.compare_digest(given.encode(), (token or "").encode()):
            raise HTTPException(401, "this board needs its token", {"WWW-Authenticate": "Bearer"})

    async def require_local_name(request: Request) -> None:
        # Any web page can point a name of its own at 127.0.0.1, and then read what answers there.
        if not is_loopback(_PORT.sub("", request.headers.get("host", ""))):
            raise HTTPException(403, "without a token, the board answers only as localhost")

    return require_token if token else require_local_name
