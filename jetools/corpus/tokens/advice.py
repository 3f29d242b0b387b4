"""Judges a sample of text, to warn of options that are probably wrong for it."""

import re
from collections.abc import Iterable, Iterator

from jetools.corpus.reading.documents import Piece
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.messages import warn

_SAMPLE_BYTES = 1 << 15
# A word with punctuation attached to its end, which tokenized text lacks.
_PUNCTUATED = re.compile(r"[^\W\d_]{2}[.,;:?!)\"”](?!\S)")
_SAMPLE_TOKENS = 2000
# Parts with signs between them, and a digit or an underscore somewhere: SKU-003-M, ice_cream.
_ID = re.compile(r"(?=.*[\d_])[^\W_]+(?:[-_/:.|#]+[^\W_]+)+")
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
    unsegmented = wide and tokenizer.rules != "unicode"
    if unsegmented and sum(map(len, re.findall(_UNSPACED, sample))) > 0.2 * len(sample):
        warn(
            "the text seems to have no spaces between its words, as in Chinese, Japanese or Thai, "
            "so whole phrases become tokens. Segment it first, or use --tokenizer unicode."
        )
    elif choosing and tokenizer.rules == "whitespace":
        punctuated = len(_PUNCTUATED.findall(sample))
        if punctuated > max(2, 0.03 * len(sample.split())):
            warn(
                'the text looks raw, so "Word", "word" and "word," are counted apart. '
                "To lower-case it and drop punctuation, use --tokenizer unicode."
            )
    elif choosing:
        _advise_on_ids(sample.split()[:_SAMPLE_TOKENS], tokenizer)


def _advise_on_ids(tokens: list[str], tokenizer: Tokenizer) -> None:
    ids = [token for token in tokens if _ID.fullmatch(token)]
    # Prose has a few in a hundred: dates, ranges and names of products.
    if len(ids) <= max(2, 0.2 * len(tokens)):
        return
    lines = bytes(tokenizer.separate_words("\n".join(ids).encode())).decode().split("\n")
    cut = [
        (token, line.split()) for token, line in zip(ids, lines, strict=True) if line.split()[1:]
    ]
    if len(cut) > max(2, 0.2 * len(tokens)):
        token, parts = cut[0]
        warn(
            f"the text seems to hold ids or joined terms, which --tokenizer {tokenizer} cuts up: "
            f"{token[:40]!r} becomes {' '.join(parts)[:60]!r}. To keep them whole, use "
            "--tokenizer whitespace."
        )
