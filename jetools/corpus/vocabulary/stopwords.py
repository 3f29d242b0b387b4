"""Stop lists: those of languages, by name, and users' files in the usual layouts."""

import ast
import csv
import json
import os
import re
import warnings
from collections.abc import Iterable, Iterator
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

# A list as JSON, Python or R writes it, perhaps assigned to a name. The group is the literal.
_LITERAL = re.compile(
    r"""\s*(?:[\w.]+\s*(?:=|<-)\s*)?(?:c|set|frozenset)?([\[({][\s\[({]*["'].*[\])}]);?\s*""", re.S
)
# Snowball's comments start with "|", and many others with "#". Punctuation may itself be listed.
_COMMENT = re.compile(r"(?:^|\s)(?:\||#\s)(?=.*\w).*")
# A comma, semicolon or bar that separates words, unlike those in "1,000" or "," itself.
_SEPARATOR = re.compile(r"""(?<=[^\W\d]|["'])[,;|]|[,;|](?=[^\W\d]|["'])|(?<=\w)[,;|](?!\w)""")
_QUOTED = re.compile(r"""(?<!\S)(["'])(\S+)\1(?!\S)""")
_WORD_COLUMN = re.compile(r"(stop[ _-]?)?(word|term|token)s?", re.IGNORECASE)
_WITH_COUNT = re.compile(r"\s*(\S*[^\W\d]\S*?)[\s,;]+\d+(\.\d+)?\s*")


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
    if literal := _LITERAL.fullmatch("\n".join(lines)):
        return _literal_entries(literal[1], display_name(name))
    if (column := _word_column(lines)) is not None:
        return column
    counted = [match[1] for line in lines if (match := _WITH_COUNT.fullmatch(line))]
    return counted if len(counted) == len(lines) > 1 else _plain_entries(lines)


def _literal_entries(text: str, label: str) -> list[str]:
    try:
        try:
            value = json.loads(text)
        except ValueError:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        value = None
    if isinstance(value, dict) and len(value) == 1:  # such as {"stopwords": [...]}
        [value] = value.values()
    if not isinstance(value, list | tuple | set) or not all(isinstance(w, str) for w in value):
        raise JetoolsError(
            f"{label}: it starts like JSON or Python, but is not one list of strings. Give one "
            "list, or a word on each line."
        )
    return list(value)


def _word_column(lines: list[str]) -> list[str] | None:
    """The words of a table whose header names their column, as tidytext and pandas write it."""
    for separator in "\t,;" if lines[1:] else "":
        try:
            header, *rows = csv.reader(lines, delimiter=separator)
        except csv.Error:
            return None
        named = [k for k, cell in enumerate(header) if _WORD_COLUMN.fullmatch(cell.strip())]
        is_header = len(header) > 1 or "stop" in header[0].lower()
        if len(named) == 1 and is_header and all(len(row) == len(header) for row in rows):
            return [row[named[0]] for row in rows]
    return None


def _plain_entries(lines: list[str]) -> Iterator[str]:
    # On a line that is the whole file, several bars separate words.
    has_comments = len(lines) != 1 or lines[0].count("|") < 2
    for line in lines:
        words = _COMMENT.sub("", line) if has_comments else line.replace("|", " ")
        yield _QUOTED.sub(r"\2", _SEPARATOR.sub(" ", words))
