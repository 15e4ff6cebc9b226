"""From each piece's chance of being in a cue or a cause to one stretch of the post."""

import numpy as np
from numpy.typing import NDArray

from feelwire.models.accurate.windows import Window
from feelwire.records import Span
from feelwire.text import NUMBER_WORD
from feelwire.vectors import Floats

# A word raises the expected overlap F1 once its chance exceeds half of that F1.
_WORTH_INCLUDING = np.array([[0.5], [0.4]], np.float32)  # for the cue, and for the cause


def best_stretches(inside: Floats) -> NDArray[np.intp]:
    """The first and the last piece of the run that gains most, for each target's two phrases."""
    if not inside.shape[-1]:
        return np.zeros((*inside.shape[:2], 2), np.intp)
    gains = inside - _WORTH_INCLUDING
    through = gains.cumsum(-1)
    before = through - gains
    last = (through - np.minimum.accumulate(before, -1)).argmax(-1, keepdims=True)
    first = np.where(np.arange(inside.shape[-1]) <= last, before, np.inf).argmin(-1, keepdims=True)
    return np.concatenate([first, last], -1)


def phrase(window: Window, first_piece: int, last_piece: int) -> Span | None:
    """Whole tokens, without the punctuation, emoji, links and handles at either end."""
    if not window.length:
        return None
    reading = window.reading
    first = reading.token_at(window.start + first_piece)
    last = reading.token_at(window.start + last_piece)
    while first <= last and not _is_wording(word := reading.word(first)) and word not in "$£€":
        first += 1
    while first <= last and not _is_wording(word := reading.word(last)) and word != "%":
        last -= 1
    return (reading.starts[first], reading.ends[last]) if first <= last else None


def _is_wording(word: str) -> bool:
    return word[0].isalnum() or word == NUMBER_WORD
