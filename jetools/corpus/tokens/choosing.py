"""Judges a sample of text, to choose the rules that `--tokenizer auto` stands for."""

import re
from collections.abc import Sequence

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import AUTO
from jetools.corpus.tokens.spellings import suitable_spellings
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.messages import note

# So many tokens, evenly spaced, are judged.
_JUDGED = 2000
_DIGIT = re.compile(r"\d")
# Codes of airports, shares or currencies. Prose in capitals has longer words too.
_SHORT_CODE = re.compile(r"^[A-Z]{1,5}$")
# A digit, or parts that a sign or a change of case joins, as in red-mug, bank|NOUN or getUser.
_CODE = re.compile(r"\d|\w[-_/:.|#+=]+\w|[a-z][A-Z]")
# Scripts that are written without spaces, and the most letters to a space once they are segmented:
# kana and Han, then Thai, Lao, Myanmar and Khmer.
_UNSPACED = {"\u3040-\u30ff\u3400-\u9fff": 4, "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff": 10}


def choose_tokenizer(named: str, blocks: Blocks) -> Tokenizer:
    """The `named` rules, or for auto those that suit the start of the corpus."""
    if not blocks.is_text and named == AUTO:
        note("chose --tokenizer whitespace, as the corpus is given as tokens")
        return Tokenizer("whitespace", spaced=True)
    if not blocks.is_text or named == "whitespace":
        return Tokenizer(named)
    rules, sample = named, blocks.sample()
    if named == AUTO:
        rules, kind = suitable_rules(sample)
        note(f"chose --tokenizer {rules}, as the corpus looks like {kind}")
    spellings = () if rules == "whitespace" else suitable_spellings(sample)
    if spellings:
        note(f"merging the spellings of {' and '.join(map(str.title, spellings))} words")
    return Tokenizer(rules, spellings=spellings)


def suitable_rules(sample: str) -> tuple[str, str]:
    """The name of a tokenizer for this text, and what kind of text it is."""
    if (segmented := is_segmented(sample)) is not None:
        return ("whitespace", "segmented text") if segmented else ("unicode", "prose")
    tokens = sample.split()
    if are_ids(tokens) or _share(_CODE, tokens) > 0.5:
        return "whitespace", "ids or codes"
    return "unicode", "prose"


def are_ids(tokens: Sequence[str]) -> bool:
    """Whether most of the tokens have a digit, or nearly all have one or are short codes."""
    numbered = _share(_DIGIT, tokens)
    return numbered > 0.5 or numbered + _share(_SHORT_CODE, tokens) > 0.9


def is_code(token: str) -> bool:
    """Whether one token, in a corpus of ids, is not an ordinary word."""
    return bool(_CODE.search(token) or _SHORT_CODE.search(token))


def is_segmented(sample: str) -> bool | None:
    """Whether spaces were put between words. None unless a fifth is in a script that has none."""
    if sample.isascii():
        return None
    for script, word_length in _UNSPACED.items():
        letters = sum(map(len, re.findall(f"[{script}]+", sample)))
        if letters > 0.2 * len(sample):
            # Raw text too may have spaces around its numbers and Latin words.
            spaces = len(re.findall(f"[{script}][ \t\u3000]+(?=[^\0-\x7f])", sample))
            return spaces > letters / word_length
    return None


def _share(pattern: re.Pattern[str], tokens: Sequence[str]) -> float:
    judged = tokens[:: len(tokens) // _JUDGED + 1]
    return sum(bool(pattern.search(token)) for token in judged) / max(len(judged), 1)
