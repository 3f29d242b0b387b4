"""Reads --seed-topics: on each line, a topic's name and some of its words."""

import dataclasses
import hashlib
import re
from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.lines import read_word_list
from jetools.runtime.arrays import Ids
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.messages import counted, note, printable, warn
from jetools.ste.settings import MAX_TOPICS, SteSettings

# The name ends at the first of these that the line has, or at a colon before its first tab.
NAME_ENDS = ("\t", ":", ",", ";", " ")
LISTED_WORDS = 10
_HEADER = re.compile(r'"?(topic|name|label)"?[\t,;]\s*"?(seed|key)?[ _]?(word|term|seed)s?"?', re.I)
_EXAMPLE = "Write a line such as `energy: oil, gas, coal` for each topic."


@dataclasses.dataclass(frozen=True)
class SeedTopic:
    name: str
    words: Ids


def read_seed_topics(location: Location, vocabulary: Vocabulary) -> list[SeedTopic]:
    label, encoder = display_name(location), vocabulary.encoder()
    topics: dict[str, SeedTopic] = {}
    unknown = []
    for line in (line.replace("\xa0", " ").strip(" \t,;") for line in read_word_list(location)):
        if not line or (not topics and _HEADER.fullmatch(line)):
            continue
        ends = NAME_ENDS[":" in line.partition("\t")[0] :]
        name, _, rest = line.partition(next((end for end in ends if end in line), " "))
        name, words = name.strip(' ":'), set()
        terms = [term.strip(' "') for term in re.split("[\t,;]", rest)]
        for term in filter(None, terms if len(terms) > 1 else rest.split()):
            if (known := vocabulary.ids.get(term, vocabulary.ids.get(term.lower()))) is not None:
                words.add(known)
            elif len(ids := encoder.document(term.replace("_", " "))):
                words.update(ids.tolist())
            else:
                unknown.append(term)
        if not name or not words:
            lack = "no word of the vocabulary after its name" if name else "no name"
            raise JetoolsError(f"{label}: the line {line!r:.60} has {lack}. {_EXAMPLE}")
        if name in topics:
            raise JetoolsError(f"{label}: two topics are named {name!r:.60}. Join or rename them.")
        if len(topics) == MAX_TOPICS:
            raise JetoolsError(f"{label}: it has over {MAX_TOPICS:,} topics. {_EXAMPLE}")
        topics[name] = SeedTopic(name, np.array(sorted(words), np.uint32))
    if not topics:
        raise JetoolsError(f"{label}: it has no topics. {_EXAMPLE}")
    sizes = [f"{name} ({counted(len(topic.words), 'word')})" for name, topic in topics.items()]
    note(f"{label} seeds {counted(len(topics), 'topic')}: {_listed(sizes)}")
    if unknown:
        warn(f"{label}: left out, as the vocabulary lacks them: {_listed(unknown)}")
    return list(topics.values())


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
    return ", ".join(printable(item[:60]) for item in items[:LISTED_WORDS]) + more
