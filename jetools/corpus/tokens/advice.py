"""Judges a sample of text, to warn of options that are probably wrong for it."""

import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.documents import Piece
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.messages import warn

_SAMPLE_BYTES = 1 << 15
# A word with punctuation attached to its end, which tokenized text lacks.
_PUNCTUATED = re.compile(r"[^\W\d_]{2}[.,;:?!)\"”](?!\S)")
# Thai, Lao, Myanmar, Khmer, kana and Han, in runs too long to be one word.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{25,}|[\u3040-\u30ff\u3400-\u9fff]{7,}"


def with_advice(blocks: Iterable[Piece], tokenizer: Tokenizer, choosing: bool) -> Iterator[Piece]:
    """Warns on the first block, while stopping the command still saves time."""
    for number, block in enumerate(blocks):
        if number == 0:
            advise_on_tokens(block.text, tokenizer, choosing)
        yield block


def advise_on_tokens(text: bytes, tokenizer: Tokenizer, choosing: bool) -> None:
    """`choosing` is whether the tokenizer is this command's to choose."""
    sample = text[:_SAMPLE_BYTES].decode(errors="replace")
    # Only text that is largely outside ASCII is worth compiling the pattern for.
    wide = len(sample) < 0.8 * min(len(text), _SAMPLE_BYTES)
    if wide and sum(map(len, re.findall(_UNSPACED, sample))) > 0.2 * len(sample):
        warn(
            "the text seems to have no spaces between its words, as in Chinese, Japanese or Thai, "
            "so whole phrases become tokens. Segment it into words first."
        )
    elif choosing and tokenizer.rules == "whitespace":
        punctuated = len(_PUNCTUATED.findall(sample))
        if punctuated > max(2, 0.03 * len(sample.split())):
            warn(
                'the text looks raw, so "Word", "word" and "word," are counted apart. '
                "To lower-case it and drop punctuation, use --tokenizer words."
            )
