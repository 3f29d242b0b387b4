"""How texts are embedded and searched."""

import dataclasses

from jetools.runtime.options import Settings, option

# The kernel picks a column with 15 bits of a hash, which is even enough up to here.
MAX_SPELLING_DIM = 4096
# The columns for spelling that a row of prose has by default.
SPELLING_DIM = 200


@dataclasses.dataclass(frozen=True)
class EmbedSettings(Settings):
    """A text's vector has the model's dimensions and then `spelling_dim` more."""

    spelling_dim: int = option(
        SPELLING_DIM,
        "Columns added for how the words are spelt; 0 for the word vectors alone.",
        range=(0, MAX_SPELLING_DIM),
        metavar="N",
    )
