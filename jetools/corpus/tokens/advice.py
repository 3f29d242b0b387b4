"""Warns of text that a vocabulary's tokenizer cannot cut into words."""

from collections.abc import Iterable, Iterator

from jetools.corpus.reading.blocks import SAMPLE_BYTES
from jetools.corpus.reading.documents import Piece
from jetools.corpus.tokens.choosing import is_segmented
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.messages import warn


def with_advice(blocks: Iterable[Piece], tokenizer: Tokenizer) -> Iterator[Piece]:
    """Warns on the first block, while stopping the command still saves time."""
    for number, block in enumerate(blocks):
        judged = block.text[:SAMPLE_BYTES] if number == 0 and tokenizer.rules != "unicode" else b""
        if is_segmented(judged.decode(errors="ignore")) is False:
            warn(
                "the text seems to have no spaces between its words, as in Chinese, Japanese or "
                "Thai, so whole phrases become tokens. Segment it, or use --tokenizer unicode."
            )
        yield block
