"""Turns X's answers into items, and pays for them."""

import re

import structlog

from feelwire.errors import InvalidInputError
from feelwire.watchlist import Watchlist
from feelwire_workers.incoming import BadRow, Draft, Item
from feelwire_workers.payloads import x
from feelwire_workers.payloads.decoding import decode
from feelwire_workers.sources.x.api import Api
from feelwire_workers.sources.x.journal import Journal

_USERNAME = re.compile(r"(?!\d+$)[a-z0-9_]{1,15}")

log = structlog.get_logger()


class Intake:
    def __init__(self, api: Api, journal: Journal) -> None:
        self._api = api
        self._journal = journal
        self._looked_up: set[str] = set()
        self._usernames: dict[str, str] = {}

    def look_up_authors(self, watchlist: Watchlist) -> None:
        """Buying the ignored accounts' ids once costs less than buying every post's author."""
        names = sorted(
            filter(_USERNAME.fullmatch, watchlist.ignored_authors.keys() - self._looked_up)
        )
        for batch in (names[at : at + 100] for at in range(0, len(names), 100)):
            if not self._journal.affords(users=len(batch)):
                log.warning("the budget leaves no room to look up ignore_authors", names=len(batch))
                return
            found = self._api.usernames(batch)
            self._journal.pay((), users=len(found))
            self._usernames |= found
            self._looked_up.update(batch)

    def take(self, answer: bytes) -> tuple[x.Message, list[Item]]:
        """Deliver a line of the stream, or a page of a search."""
        message = x.Message()
        try:
            message = decode(x.MESSAGE, answer)
            items = x.items(message)
        except InvalidInputError as error:
            items = [BadRow(str(error), answer.decode(errors="replace"))]
        includes = message.includes or x.Includes()
        billed = [tweet.key for tweet in includes.tweets + includes.posts]
        for item in items:
            if isinstance(item, Draft):
                item.author_name = item.author_name or self._usernames.get(item.author_id or "")
                billed.append(item.repost_id or item.id)
            elif isinstance(item, BadRow):
                billed.append("")
        self._journal.pay(items, billed, len(includes.users))
        return message, items
