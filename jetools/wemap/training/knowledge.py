"""What a run knows before it sees the records: an earlier model, a lexicon, or both."""

import dataclasses
from collections.abc import Mapping

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import note
from jetools.runtime.options import option_name
from jetools.runtime.resources import Resources
from jetools.vectors.updating.earlier import EarlierModel, Match
from jetools.wemap.links import Links
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.training.lexicon import read_links
from jetools.wemap.training.relations import Relations

# The option that names each kind of lexicon, and the setting that has its strength.
STRENGTHS = {"lexicon": "lexicon_strength", "antonyms": "antonym_strength"}
# The file of each kind of lexicon, if one was given.
LexiconFiles = Mapping[str, Location | None]


@dataclasses.dataclass(frozen=True)
class Knowledge:
    match: Match | None = None
    relations: Relations | None = None

    def __bool__(self) -> bool:
        return bool(self.match or self.relations)

    @classmethod
    def gather(
        cls,
        vocabulary: Vocabulary,
        earlier: EarlierModel | None,
        files: LexiconFiles,
        config: Configuration,
        resources: Resources,
    ) -> "Knowledge":
        """Matches each source to the vocabulary. A file replaces the earlier model's lexicon."""
        if any(files.values()) and not earlier and config.optimizer != "als" and config.epochs == 1:
            raise UsageError("a lexicon acts from the second epoch on. Give --epochs 2 or more.")
        match = earlier.match(vocabulary, resources) if earlier else None
        links = {}
        for name, location in files.items():
            if location is not None:
                links[name] = read_links(location, vocabulary, resources)
            elif match and getattr(config, STRENGTHS[name]) and (old := _old_links(match, name)):
                links[name] = old
        return cls(match, Relations(vocabulary, links, config) if links else None)

    @property
    def links(self) -> dict[str, Links]:
        return self.relations.links if self.relations else {}

    def identity(self) -> Header:
        """What the ranks, and a checkpoint and the run that resumes it, must have in common."""
        earlier = {"earlier model": self.match.earlier.digest} if self.match else {}
        return earlier | {name: links.digest() for name, links in self.links.items()}


def check_lexicons(
    settings: WemapSettings, earlier: EarlierModel | None, files: LexiconFiles
) -> None:
    """Refuses a strength that would have no effect, and an update that would undo a lexicon."""
    old = _lexicons_of(earlier)
    for name, location in files.items():
        strength, flag = getattr(settings, STRENGTHS[name]), option_name(STRENGTHS[name])
        if location is None and name not in old and strength != 1:
            raise UsageError(f"{flag} needs --{name} FILE.")
        if earlier and location is None and name in old and old[name] is None and strength:
            raise UsageError(
                f"{earlier.label}: it was trained with --{name}, whose pairs it does not hold. "
                f"Give that option again, or {flag} 0 to go on without it."
            )


def _lexicons_of(earlier: EarlierModel | None) -> Mapping[str, Links | None]:
    return earlier.trained.lexicons if earlier and isinstance(earlier.trained, WemapModel) else {}


def _old_links(match: Match, name: str) -> Links | None:
    if (links := _lexicons_of(match.earlier).get(name)) is None:
        return None
    note(f"keeping the --{name} of {match.earlier.label}")
    new_ids = np.full(len(match.earlier.vocabulary), -1)
    new_ids[match.old_ids[match.known]] = np.flatnonzero(match.known)
    return links.renumbered(new_ids, len(match.vocabulary))
