"""Vectors for the words of a data set under --unseen, which skips or guesses unknown ones."""

from collections.abc import Sequence

from jetools.models import Model
from jetools.vectors.table import Lookup


def look_up(model: Model, words: Sequence[str], unseen: str) -> Lookup:
    """Case is ignored. What the model's tokenizer would cut is guessed from its tokens."""
    found = model.table.vectors_for(words, ignore_case=True, guess=unseen == "guess")
    # Only our own models record how their text was cut, as at hyphens or within Japanese.
    if unseen == "guess" and model.trained is not None:
        for place in (~found.known).nonzero()[0].tolist():
            if len(tokens := model.vocabulary.tokenization.tokens(words[place])) > 1:
                parts = model.table.vectors_for(tokens, ignore_case=True, guess=True)
                found.vectors[place] = parts.vectors.sum(axis=0) / max(parts.found.sum(), 1)
    return found
