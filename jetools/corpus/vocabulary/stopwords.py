"""Stop lists: those of languages, by name, and users' plain lists of words and phrases."""

import dataclasses
import hashlib
import os
import re
from collections.abc import Iterable, Iterator

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.function_words import ENGLISH, LANGUAGES, language_words
from jetools.formats.lines import read_word_list
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import display_name
from jetools.runtime.messages import counted, note, warn

# Bounds the stop list, which a file's header records so that updates go on applying it.
MAX_STOPWORD_BYTES = 2 << 20
# What the digest of a stop word starts with.
DIGEST = "blake2s:"
# An entry of more words than this is more likely a list that was written on one line.
_USUAL_WORDS = 8

# The start of a list as JSON, Python or R writes it.
_LITERAL = re.compile(r"""[\[({]\s*(["'])[^\s"']+\1""")
# Snowball's comments start with "|", and many others with "#". Punctuation may itself be listed.
_COMMENT = re.compile(r"(?:^|\s)(?:\||#\s)(?=.*\w).*")
# A tab, comma, semicolon or bar that separates entries, unlike those in "1,000" or "," itself.
_SEPARATOR = re.compile(r"""\t|(?<=[^\W\d]|["'])[,;|]|[,;|](?=[^\W\d]|["'])|(?<=\w)[,;|](?!\w)""")
_QUOTED = re.compile(r"""\A\s*(["'])(.+)\1\s*\Z""")
# The header of a table, as tidytext and pandas write it.
_HEADER = re.compile(r'(^|[\t,;])"?(stop[ _-]?)?(word|term|token)s?"?([\t,;]|$)', re.IGNORECASE)
_WITH_COUNT = re.compile(r"\s*\S+[\s,;]+[\d.]+\s*")
_GAP = re.compile(r"[ \t]+")


@dataclasses.dataclass
class StopList:
    """The `words` to leave out, of which the `private` ones are only in users' files.

    Between the words of one of the `phrases` stands a space, or a tab for punctuation.
    """

    words: set[str] = dataclasses.field(default_factory=set)
    private: set[str] = dataclasses.field(default_factory=set)
    phrases: set[str] = dataclasses.field(default_factory=set)

    def applied_to(self, tokenizer: Tokenizer) -> Tokenizer:
        """The `tokenizer`, removing these phrases as well."""
        removed = tokenizer.stop_phrases.including(self.phrases)
        return dataclasses.replace(tokenizer, stop_phrases=removed)

    def recorded(self, word: str) -> str:
        """How a file records one of the words. Users list names, so theirs become digests."""
        return digest(word) if word in self.private else word


def digest(word: str) -> str:
    """Stands for `word` in a file: it can be tested against, but not read."""
    return DIGEST + hashlib.blake2s(word.encode(errors="replace"), digest_size=8).hexdigest()


def language_of(name: str) -> str | None:
    """The language that a value of --stopwords names. A file of that name comes first."""
    if name != ENGLISH and os.path.isfile(name):
        return None
    return next((one for one, code in LANGUAGES.items() if name.lower() in (one, code)), None)


def stopword_files(lists: Iterable[str]) -> list[str]:
    """Those of the values of --stopwords that name files."""
    return [name for name in lists if language_of(name) is None]


def read_stop_list(lists: Iterable[str], tokenizer: Tokenizer) -> StopList:
    """The values of --stopwords, cut up as the corpus is so that "The" meets "the"."""
    found, public = StopList(), set[str]()
    for name in lists:
        if language := language_of(name):
            # Some lists have idioms, and the tokenizer may cut a word into parts with a meaning.
            public.update(filter(_is_word, _separated(language_words(language), tokenizer)))
            continue
        if name.isalpha() and not os.path.exists(name):
            raise JetoolsError(
                f"{name}: no such file or language. Give --stopwords a file, or one of "
                f"{', '.join(sorted(LANGUAGES))}."
            )
        entries = set(_separated(_read_entries(name), tokenizer))
        found.private.update(filter(_is_word, entries))
        found.phrases.update(phrases := sorted(entries - found.private))
        if sum(len(e.encode()) + 2 for e in found.private | found.phrases) > MAX_STOPWORD_BYTES:
            raise _too_long(name)
        if phrases:
            longest = max((phrase.split() for phrase in phrases), key=len)
            (warn if len(longest) > _USUAL_WORDS else note)(
                f"{display_name(name)}: it lists {counted(len(phrases), 'phrase')}, such as "
                f"{' '.join(longest)[:60]!r}, whose words go only where they stand together. To "
                "remove single words, write each on its own line."
            )
    return StopList(public | found.private, found.private - public, found.phrases)


def _separated(entries: Iterable[str], tokenizer: Tokenizer) -> Iterator[str]:
    plain = tokenizer.plain
    for line in bytes(plain.separate_words("\n".join(entries).encode())).decode().split("\n"):
        if entry := line.strip(" \t"):
            yield _GAP.sub(lambda gap: min(gap[0]), entry)


def _is_word(entry: str) -> bool:
    return not _GAP.search(entry)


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
        lines = [lines[0].replace("|", "\t")]
    lines = [_COMMENT.sub("", line) for line in lines]
    has_header = lines[1:] and _HEADER.search(lines[0]) and re.search("(?i)[\t,;]|stop", lines[0])
    has_counts = lines[1:] and all(map(_WITH_COUNT.fullmatch, lines))
    if has_header or has_counts or _LITERAL.search("\n".join(lines)):
        raise JetoolsError(
            f"{display_name(name)}: it is a table, JSON or code, not a plain list. Write a stop "
            "word on each line, with no header."
        )
    cut = (entry for line in lines for entry in _SEPARATOR.split(line))
    return (_QUOTED.sub(r"\2", entry) for entry in cut)
