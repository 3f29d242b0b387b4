"""How texts are embedded and searched."""

import dataclasses

from jetools.runtime.options import Settings, option

# The kernel picks a column with 15 bits of a hash, which is even enough up to here.
MAX_SPELLING_DIM = 4096
# The columns for spelling that a row of prose has by default.
SPELLING_DIM = 200
# In a search, the vectors' share of the score that they divide with BM25.
VECTOR_SHARE = 0.5


@dataclasses.dataclass(frozen=True)
class EmbedSettings(Settings):
    """A text's vector has the model's dimensions and then `spelling_dim` more.

    None stands for SPELLING_DIM, or for 0 if the model is a pretrained one or its words are ids.
    """

    spelling_dim: int | None = option(
        None,
        "Columns added for how the words are spelt; 0 for the word vectors alone.",
        range=(0, MAX_SPELLING_DIM),
        metavar="N",
        shown=f"{SPELLING_DIM}; 0 for ids or Model2Vec",
    )
