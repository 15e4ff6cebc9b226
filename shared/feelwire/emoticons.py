"""The emoticons and emoji that give away how their writer feels."""

from collections.abc import Iterable
from typing import Literal

from ahocorasick_rs import AhoCorasick

from feelwire.text import normalise, words

Label = Literal["negative", "positive"]

# Faces that serve both ways, such as tears of joy, loud crying and the upside-down smile, are
# left out.
_SIGNS: dict[Label, list[str]] = {
    "positive": [
        *(":)", ":-)", ":')", ":D", ":-D", ":]", "=)", "=D", "=]", ";)", ";-)", ";D", "(:", "(-:"),
        *("<3", "^_^", "^^", "^.^", "^-^"),
        *"😀😃😄😁😆😊☺🙂😇😍🥰😘😗😙😚😋😎🤩🥳🤗😻😺😸👍👏🙌👌🫶🎉🎊",
        *"❤♥🧡💛💚💙💜🤍🤎🩷🩵💕💖💗💓💞💘💝❣",
    ],
    "negative": [
        *(":(", ":-(", ":'(", ":[", "=(", "=[", ";(", ">:(", ">:-(", "):", ")-:", ":/", ":-/"),
        *("=/", "</3", "-_-", "T_T"),
        *"😞😔😟😕🙁☹😣😖😫😢😥😓😰😨😧😦😠😡🤬👿😾😿😒🙄😑🤢🤮👎🖕💩🤡💔",
    ],
}

_LABELS = {
    normalise(form): label
    for label, signs in _SIGNS.items()
    for sign in signs
    for form in (sign, sign + sign[-1] * sign.isascii())  # ":))" is a word of its own
}
WORDS = tuple(_LABELS)
_ANY_SIGN = AhoCorasick([sign for signs in _SIGNS.values() for sign in signs])


def polarity_of(word: str) -> Label | None:
    """What one word, in the form that `feelwire.text.words` gives, signals."""
    return _LABELS.get(word)


def label_of(text: str) -> Label | None:
    """The label that a post's emoticons and emoji give it; None without any, or if they differ."""
    # Every link holds ":/".
    if not _ANY_SIGN.find_matches_as_indexes(text.replace("://", "")):
        return None
    labels = {_LABELS[word] for word in words(text) if word in _LABELS}
    return labels.pop() if len(labels) == 1 else None


def hide(post: Iterable[str]) -> list[str]:
    """A post's words without those that could have given it its label."""
    return [word for word in post if word not in _LABELS]
