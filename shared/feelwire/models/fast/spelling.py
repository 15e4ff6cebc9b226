"""The known words that an unknown one stands for: "baaad", "Ann's", "#badservice"."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from operator import itemgetter

COMMON_WORDS = 15_000  # only these may be parts of a hashtag: rare ones would fit anything
SHORT_WORDS = 100  # and only these if they have one or two letters
MAX_HASHTAG_WORDS = 12
MAX_PART_LENGTH = 14

_CAPITALISED = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DOUBLED = re.compile(r"(.)\1")


class Speller:
    def __init__(self, rows: Mapping[str, int]) -> None:
        """`rows` has the commonest words first."""
        self._rows = rows

    def known_words(self, word: str, hashtag: str) -> Sequence[str]:
        """`hashtag` is the word as it was written, if it is one. Failing all, `word` itself."""
        if word.endswith("'s") and word[:-2] in self._rows:
            return (word[:-2],)
        doubled = 0
        for pair in _DOUBLED.finditer(word):
            doubled += 1
            if (simpler := word[: pair.start()] + word[pair.end() - 1 :]) in self._rows:
                return (simpler,)
        if doubled > 1 and (simpler := _DOUBLED.sub(itemgetter(1), word)) in self._rows:
            return (simpler,)
        if not hashtag:
            return (word,)
        if len(capitalised := _CAPITALISED.findall(hashtag)) > 1 and hashtag.isascii():
            return [part.lower() for part in capitalised[:MAX_HASHTAG_WORDS]]
        return self._split(word) or (word,)

    @cached_property
    def _costs(self) -> dict[str, int]:
        """The cost of each word that may be a part, and zero for whatever only begins one."""
        costs = {
            word: COMMON_WORDS + row
            for word, row in islice(self._rows.items(), COMMON_WORDS)
            if len(word) <= MAX_PART_LENGTH and (len(word) > 2 or row < SHORT_WORDS)
        }
        for word in list(costs):
            while (word := word[:-1]) and word not in costs:
                costs[word] = 0
        return costs

    def _split(self, joined: str) -> tuple[str, ...]:
        """The fewest and commonest words that spell `joined`, if any do."""
        cost_of, size = self._costs.get, len(joined)
        best: dict[int, tuple[int, tuple[str, ...]]] = {0: (0, ())}
        for start in range(size):
            if start not in best:
                continue
            spent, parts = best[start]
            for end in range(start + 1, size + 1):
                if cost := cost_of(part := joined[start:end]):
                    option = (spent + cost, (*parts, part))
                    if end not in best or option < best[end]:
                        best[end] = option
                elif cost is None:
                    break
        return best.get(size, (0, ()))[1]
