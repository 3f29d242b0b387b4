"""Stop lists: those of languages, by name, and users' plain lists of words."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.formats.lines import read_word_list
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import display_name
from jetools.runtime.messages import warn

# Bounds the stop list, which is stored in the file's header so that `merge` can apply it.
MAX_STOPWORD_BYTES = 2 << 20
ENGLISH = "english"
# The ISO 639-1 codes by which the stopwordsiso package knows its lists.
_CODES = """afrikaans:af arabic:ar armenian:hy basque:eu bengali:bn bulgarian:bg catalan:ca
    chinese:zh croatian:hr czech:cs danish:da dutch:nl english:en estonian:et finnish:fi french:fr
    galician:gl german:de greek:el gujarati:gu hebrew:he hindi:hi hungarian:hu indonesian:id
    irish:ga italian:it japanese:ja korean:ko latin:la latvian:lv lithuanian:lt malay:ms marathi:mr
    norwegian:no persian:fa polish:pl portuguese:pt romanian:ro russian:ru slovak:sk slovenian:sl
    spanish:es swahili:sw swedish:sv tagalog:tl thai:th turkish:tr ukrainian:uk urdu:ur
    vietnamese:vi"""
LANGUAGES = dict(pair.split(":") for pair in _CODES.split())

# The start of a list as JSON, Python or R writes it.
_LITERAL = re.compile(r"""[\[({]\s*(["'])[^\s"']+\1""")
# Snowball's comments start with "|", and many others with "#". Punctuation may itself be listed.
_COMMENT = re.compile(r"(?:^|\s)(?:\||#\s)(?=.*\w).*")
# A comma, semicolon or bar that separates words, unlike those in "1,000" or "," itself.
_SEPARATOR = re.compile(r"""(?<=[^\W\d]|["'])[,;|]|[,;|](?=[^\W\d]|["'])|(?<=\w)[,;|](?!\w)""")
_QUOTED = re.compile(r"""(?<!\S)(["'])(\S+)\1(?!\S)""")
# The header of a table, as tidytext and pandas write it.
_HEADER = re.compile(r'(^|[\t,;])"?(stop[ _-]?)?(word|term|token)s?"?([\t,;]|$)', re.IGNORECASE)
_WITH_COUNT = re.compile(r"\s*\S+[\s,;]+[\d.]+\s*")


def language_of(name: str) -> str | None:
    """The language that a value of --stopwords names. A file of that name comes first."""
    if name != ENGLISH and os.path.isfile(name):
        return None
    return next((one for one, code in LANGUAGES.items() if name.lower() in (one, code)), None)


def stopword_files(lists: Iterable[str]) -> list[str]:
    return [name for name in lists if language_of(name) is None]


def language_stopwords(language: str) -> set[str]:
    """English has a list of its own here, as the package's includes words such as "research"."""
    if language == ENGLISH:
        lines = read_word_list(Path(__file__).with_name("english_stopwords.txt"))
        return {word for line in lines for word in line.split()}
    import stopwordsiso

    return set(stopwordsiso.stopwords(LANGUAGES[language]))


def read_stopwords(lists: Iterable[str], tokenizer: Tokenizer) -> list[str]:
    """Cut up as the corpus is, so that "The" in a list meets "the" in the text."""
    words: set[str] = set()
    for name in lists:
        language = language_of(name)
        if language is None and name.isalpha() and not os.path.exists(name):
            raise JetoolsError(
                f"{name}: no such file or language. Give --stopwords a file, or one of "
                f"{', '.join(LANGUAGES)}."
            )
        if language in (None, ENGLISH):
            entries = language_stopwords(ENGLISH) if language else _read_entries(name)
            words.update(tokenizer.tokens("\n".join(entries)))
        elif language:
            # Some lists have idioms, whose single words may well carry meaning.
            cut = map(tokenizer.tokens, language_stopwords(language))
            words.update(tokens[0] for tokens in cut if len(tokens) == 1)
        if sum(len(word.encode()) + 2 for word in words) > MAX_STOPWORD_BYTES:
            raise _too_long(name)
    return sorted(words)


def _too_long(name: str) -> JetoolsError:
    return JetoolsError(
        f"{display_name(name)}: over the limit of {MAX_STOPWORD_BYTES >> 20} MiB of stop words. "
        "Check --stopwords."
    )


def _read_entries(name: str) -> Iterable[str]:
    lines, size = [], 0
    for line in read_word_list(name):
        # Comments and quotes take room too, so the file may be larger than its words.
        if (size := size + len(line)) > 4 * MAX_STOPWORD_BYTES:
            raise _too_long(name)
        lines.append(line)
    if not lines:
        warn(f"{display_name(name)}: it lists no stop words.")
    # On a line that is the whole file, several bars separate words.
    if len(lines) == 1 and lines[0].count("|") > 1:
        lines = [lines[0].replace("|", " ")]
    lines = [_COMMENT.sub("", line) for line in lines]
    has_header = lines[1:] and _HEADER.search(lines[0]) and re.search("(?i)[\t,;]|stop", lines[0])
    has_counts = lines[1:] and all(map(_WITH_COUNT.fullmatch, lines))
    if has_header or has_counts or _LITERAL.search("\n".join(lines)):
        raise JetoolsError(
            f"{display_name(name)}: it is a table, JSON or code, not a plain list. Write a stop "
            "word on each line, with no header."
        )
    return (_QUOTED.sub(r"\2", _SEPARATOR.sub(" ", line)) for line in lines)
