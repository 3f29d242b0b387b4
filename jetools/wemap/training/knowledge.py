"""What a run knows before it sees the records: an earlier model, a lexicon, or both."""

import dataclasses

from jetools.cooccur.stream import RecordsHeader
from jetools.formats.container import Header
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.resources import Resources
from jetools.vectors.updating.earlier import EarlierModel, Match
from jetools.vectors.updating.settings import check_anchor
from jetools.wemap.settings import WemapSettings
from jetools.wemap.training.lexicon import read_links
from jetools.wemap.training.relations import Relations, relation_bytes


@dataclasses.dataclass(frozen=True)
class Knowledge:
    match: Match | None = None
    relations: Relations | None = None

    def __bool__(self) -> bool:
        return bool(self.match or self.relations)

    @classmethod
    def gather(
        cls,
        header: RecordsHeader,
        earlier: EarlierModel | None,
        lexicon: Location | None,
        antonyms: Location | None,
        settings: WemapSettings,
        resources: Resources,
    ) -> "Knowledge":
        """Matches each source to the records' vocabulary."""
        vocabulary, match, relations = header.vocabulary, None, None
        if earlier is not None:
            match = earlier.match(vocabulary, resources)
        if lexicon is not None or antonyms is not None:
            related, opposite = (
                None if location is None else read_links(location, vocabulary, resources)
                for location in (lexicon, antonyms)
            )
            strengths = settings.lexicon_strength, settings.antonym_strength
            relations = Relations(
                vocabulary, related, opposite, *strengths, settings.recipe().subwords
            )
        return cls(match, relations)

    def identity(self) -> Header:
        """What the ranks, and a checkpoint and the run that resumes it, must have in common."""
        earlier = {"earlier model": self.match.earlier.digest} if self.match else {}
        return {**earlier, **(self.relations.digests() if self.relations else {})}

    def memory_bytes(self, words: int, dim: int) -> int:
        """Beyond the sources themselves, and the priors' place beside the rows."""
        return relation_bytes(words, dim) if self.relations else 0


def check_sources(
    settings: WemapSettings,
    init_from: Location | None,
    lexicon: Location | None,
    antonyms: Location | None,
) -> None:
    """Refuses options that would have no effect."""
    check_anchor(settings.anchor, init_from is not None)
    if lexicon is None and settings.lexicon_strength != WemapSettings.lexicon_strength:
        raise UsageError("--lexicon-strength needs --lexicon FILE.")
    if antonyms is None and settings.antonym_strength != WemapSettings.antonym_strength:
        raise UsageError("--antonym-strength needs --antonyms FILE.")
    if (lexicon or antonyms) and init_from is None and settings.recipe().epochs == 1:
        raise UsageError("a lexicon acts from the second epoch on. Give --epochs 2 or more.")
