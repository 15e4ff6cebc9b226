"""Reading a watchlist file."""

from collections.abc import Iterable
from pathlib import Path

from feelwire.errors import InvalidInputError
from feelwire.watchlist import Watchlist, parse_watchlist


def read_watchlist(path: Path | None, names: Iterable[str] = ()) -> Watchlist:
    if path is None:
        return Watchlist(names=names)
    try:
        return parse_watchlist(path.read_text(encoding="utf-8-sig"), names)
    except OSError as error:
        cause = error.strerror
    except UnicodeDecodeError:
        cause = "it is not UTF-8: save it with that encoding"
    except InvalidInputError as error:
        cause = str(error)
    raise InvalidInputError(f"cannot use the watchlist {path}: {cause}")
