"""A seeded stream of X's payloads, with all that can go wrong in one, and its right result."""

import json
import random
from datetime import UTC, datetime, timedelta

TARGETS = ("Acme", "Globex", "Initech", "Hooli", "Vandelay", "Wonka", "Cyberdyne", "Soylent")
START = datetime(2026, 3, 2, tzinfo=UTC)
DAYS = 3

_GOOD = ("love", "really like", "am so happy with", "can't thank", "am delighted by")
_BAD = ("hate", "am furious with", "am sick of", "am so disappointed in", "am worried about")
_THINGS = ("parcel", "refund", "app", "engineer", "invoice", "update", "train", "order", "router")
_WELL = ("came a day early", "worked first time", "was sorted in minutes", "is much better now")
_BADLY = ("never turned up", "was three hours late", "broke again", "cost twice the quote")
_WHEN = ("today", "this morning", "last night", "on the way home", "this week", "at lunch")


class Stream:
    def __init__(self, size: int, seed: int) -> None:
        self._random = random.Random(seed)
        self._size = size
        self._versions: dict[str, list[dict[str, object]]] = {}
        self._order: list[str] = []
        self._deleted: set[str] = set()
        self._closed_accounts: set[str] = set()
        self.malformed = 0
        self.lines: list[str] = []
        kinds = {
            self._post: 76,
            self._repost: 10,
            self._repeat: 7,
            self._edit: 4,
            self._deletion: 2,
            self._account_deletion: 0.05,
            self._malformed: 0.5,
        }
        self.lines.append(self._post())
        for make in self._random.choices(list(kinds), list(kinds.values()), k=size - 1):
            self.lines.append(make())

    def surviving_texts(self) -> dict[str, str]:
        """The last text of each post that still mentions a target, by key."""
        return {
            f"x:{first}": str(last["text"])
            for first, (*_, last) in self._versions.items()
            if first not in self._deleted
            and last["author_id"] not in self._closed_accounts
            and any(target in str(last["text"]) for target in TARGETS)
        }

    def _tweet(self, text: str, author: object = None) -> dict[str, object]:
        number = len(self.lines)
        when = START + timedelta(days=DAYS * number / self._size)
        identifier = str(1_900_000_000_000_000_000 + number)
        return {
            "id": identifier,
            "text": text,
            "created_at": when.isoformat(timespec="seconds"),
            "author_id": author or str(self._random.randrange(1, self._size // 5 + 2)),
            "edit_history_tweet_ids": [identifier],
        }

    def _text(self) -> str:
        pick = self._random.choice
        feeling, event, face = pick([(_GOOD, _WELL, ":)"), (_BAD, _BADLY, ":(")])
        subject = pick(TARGETS) if self._random.random() < 0.95 else "this place"
        extra = f", unlike {pick(TARGETS)}" * (self._random.random() < 0.1)
        ending = f" {face}" * (self._random.random() < 0.2)
        reason = f"{pick(_THINGS)} {self._random.randrange(9999)} {pick(event)} {pick(_WHEN)}"
        return f"I {pick(feeling)} {subject}{extra} because my {reason}{ending}"

    def _earlier(self, stride: int = 1) -> str:
        return self._order[self._random.randrange(0, len(self._order), stride)]

    def _post(self) -> str:
        tweet = self._tweet(self._text())
        self._versions[str(tweet["id"])] = [tweet]
        self._order.append(str(tweet["id"]))
        return json.dumps({"data": tweet})

    def _repeat(self) -> str:
        """Of any version, and perhaps of a post that is gone."""
        return json.dumps({"data": self._random.choice(self._versions[self._earlier()])})

    def _edit(self) -> str:
        versions = self._versions[self._earlier()]
        tweet = self._tweet(self._text(), versions[0]["author_id"])
        tweet["edit_history_tweet_ids"] = [version["id"] for version in [*versions, tweet]]
        versions.append(tweet)
        return json.dumps({"data": tweet})

    def _repost(self) -> str:
        original = self._random.choice(self._versions[self._earlier(stride=200)])
        tweet = self._tweet(f"RT @someone: {original['text']}")
        tweet["referenced_tweets"] = [{"type": "retweeted", "id": original["id"]}]
        return json.dumps({"data": tweet, "includes": {"tweets": [original]}})

    def _deletion(self) -> str:
        self._deleted.add(first := self._earlier())
        return json.dumps({"delete": {"status": {"id_str": first}}})

    def _account_deletion(self) -> str:
        author = str(self._versions[self._earlier()][0]["author_id"])
        self._closed_accounts.add(author)
        return json.dumps({"user_delete": {"user": {"id": author}}})

    def _malformed(self) -> str:
        self.malformed += 1
        return self._random.choice(['{"data": {"id": "1", "text": "Acme cut sh', '{"data": 7}'])
