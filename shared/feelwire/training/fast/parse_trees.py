"""Candidate causes from a real parser, to measure what the chunker gains or loses."""

import numpy as np

from feelwire.errors import InvalidInputError
from feelwire.models.fast import grammar
from feelwire.models.fast.chunker import Candidates, CuePlaces
from feelwire.models.fast.contexts import Contexts

MODEL = "en_core_web_sm"


class Subtrees:
    """A chunker that gives the dependency subtrees of more than one word, without the cue."""

    def __init__(self) -> None:
        try:
            import spacy

            self._parser = spacy.load(MODEL, exclude=["ner", "lemmatizer", "tagger"])
        except (ImportError, OSError) as error:
            raise InvalidInputError(
                "parse subtrees need spaCy and its English model: run "
                f"`pip install spacy` and `python -m spacy download {MODEL}`"
            ) from error

    def __call__(self, contexts: Contexts, cues: CuePlaces) -> Candidates:
        words = np.flatnonzero(~contexts.are(grammar.SYMBOL))
        tokens_of = np.split(
            words, contexts.owners[words].searchsorted(np.arange(1, len(contexts)))
        )
        texts = (
            contexts.text[origin : contexts.ends[tokens[-1]]] if len(tokens) else ""
            for origin, tokens in zip(contexts.origins, tokens_of, strict=True)
        )
        found: set[tuple[int, int, int]] = set()
        for owner, parse in enumerate(self._parser.pipe(texts)):
            tokens, origin = tokens_of[owner], contexts.origins[owner]
            starts, ends = contexts.starts[tokens] - origin, contexts.ends[tokens] - origin
            for head in parse:
                subtree = parse[head.left_edge.i : head.right_edge.i + 1]
                inside = tokens[(ends > subtree.start_char) & (starts < subtree.end_char)]
                if len(inside) > 1:
                    found.add((owner, inside[0], inside[-1]))
        owners, firsts, lasts = np.array(sorted(found), np.intp).reshape(-1, 3).T
        holds_cue = (firsts <= cues.lasts[owners]) & (lasts >= cues.firsts[owners])
        return Candidates(owners, firsts, lasts).where(~(cues.present[owners] & holds_cue))
