"""Reads --seed-topics: on each line, a topic's name and some of its words."""

import dataclasses
import hashlib
import re
from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import read_lines
from jetools.formats.side_tables import Table
from jetools.runtime.arrays import Ids
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, warn
from jetools.ste.settings import MAX_TOPICS, SteSettings

LISTED_WORDS = 10
_NAME = ("topics?", "(topic)?(name|label)", "theme", "category")
_WORDS = [r"(seed|key)?(word|term|seed)s?\d*"]
_LAYOUTS = (
    "Write a line such as `energy: oil, gas, coal` for each topic, or a table with the columns "
    "topic and words"
)


@dataclasses.dataclass(frozen=True)
class SeedTopic:
    name: str
    words: Ids


def read_seed_topics(location: Location, vocabulary: Vocabulary) -> list[SeedTopic]:
    """The topics in the file at `location`, with those of their words that `vocabulary` has."""
    label, ids, unknown = display_name(location), vocabulary.ids, list[str]()
    topics: dict[str, SeedTopic] = {}
    for name, text in _listed_words(label, list(read_lines(location))).items():
        words = list[str]()
        for term in (term.strip(' "') for term in re.split("[\t,;]", text.replace("\xa0", " "))):
            spelt = [form for form in (term, term.lower()) if form in ids]
            words += spelt[:1] or vocabulary.tokenization.tokens(term.replace("_", " "))
        unknown += [word for word in words if word not in ids]
        if not (known := sorted({ids[word] for word in words if word in ids})):
            raise JetoolsError(
                f"{label}: the topic {name!r:.60} has no word of the vocabulary. {_LAYOUTS}."
            )
        topics[name] = SeedTopic(name, np.array(known, np.uint32))
    if not 0 < len(topics) <= MAX_TOPICS:
        raise JetoolsError(f"{label}: it must have 1 to {MAX_TOPICS:,} topics. {_LAYOUTS}.")
    sizes = [f"{name} ({counted(len(topic.words), 'word')})" for name, topic in topics.items()]
    note(f"{label} seeds {counted(len(topics), 'topic')}: {_listed(sizes)}")
    if unknown:
        warn(f"{label}: left out, as the vocabulary lacks them: {_listed(unknown)}")
    return list(topics.values())


def _listed_words(label: str, lines: list[str]) -> dict[str, str]:
    """Each topic's name, and its words between commas. A header allows a row for each word."""
    table, topics = Table(label, lines, [_NAME, _WORDS], 2), dict[str, str]()
    names, columns = table.columns(_NAME), table.columns(_WORDS)
    # With a column for each topic, no row is wider than the first, and no cell holds a list.
    rows = [list(filter(None, cells)) for _, cells in table.sample]
    are_rows = len(rows) == 1 or any(
        len(row) > len(rows[0]) or len(re.findall("[ ,;]+", "".join(row[1:2]))) > 1 for row in rows
    )
    for line, cells in table:
        if names and columns:
            if max(columns) == len(table.names) - 1:  # the last words need no quotes or titles
                cells[max(columns) :] = [",".join(cells[max(columns) :])]
            name, *words = table.cells((line, cells), [names[0], *columns])
        elif ":" in (text := (table.separator or " ").join(cells)):
            name, *words = text.split(":", 1)
        elif are_rows:
            name, *words = cells
        else:
            problem = "cannot tell whether the topics are in rows or in columns"
            raise table.error(line, problem, _LAYOUTS)
        if not (name := " ".join(name.strip('"').split())):
            raise table.error(line, "the topic has no name", _LAYOUTS)
        if name in topics and not table.names:
            raise table.error(line, f"two topics are named {name!r:.60}", "Join or rename them")
        topics[name] = ",".join([topics.get(name, ""), *words])
    return topics


def check_seeds(seeds: Sequence[SeedTopic], settings: SteSettings) -> None:
    if seeds and settings.init != "warm":
        raise UsageError("--seed-topics shapes the warm start. Drop --init random.")
    if seeds and settings.topics < max(len(seeds), 2):
        raise UsageError(
            f"--seed-topics names {counted(len(seeds), 'topic')}, but --topics is "
            f"{settings.topics}. Raise it above {len(seeds)}, to leave room for other subjects."
        )


def digest_of(seeds: Sequence[SeedTopic]) -> str:
    described = ascii([(seed.name, seed.words.tolist()) for seed in seeds])
    return hashlib.sha256(described.encode()).hexdigest()


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - LISTED_WORDS:,} more" if items[LISTED_WORDS:] else ""
    return ", ".join(item[:60] for item in items[:LISTED_WORDS]) + more
