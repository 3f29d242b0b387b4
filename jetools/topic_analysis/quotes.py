"""Finds a model's typical passages in its training corpus, which the model does not hold."""

import bisect
import dataclasses

import numpy as np

from jetools.corpus.batches import TokenBatch
from jetools.corpus.excerpts import Openings, excerpt, line_bounds, sentence_lines
from jetools.corpus.reading.documents import Piece
from jetools.runtime.messages import counted, warn
from jetools.topic_analysis.topic_model import TopicModel

# No more of a document is searched, which bounds the memory and time for very long ones.
SEARCHED_BYTES = 20_000
# A topic's top words that choose, and are marked in, its quotations. They are more than are
# listed, so that a short document is likely to hold some.
KEYWORDS = 50
# Of documents that share a name, so many are tried. It bounds the time if all have one name.
MOST_NAMESAKES = 50


@dataclasses.dataclass(frozen=True)
class Typical:
    """A typical document. `place` is its number, and the passage's range among its known words."""

    name: str
    place: tuple[int, ...] | None


def typical_documents(view: TopicModel, count: int) -> list[list[Typical]]:
    """For each shown topic. The members of a merged topic take turns."""
    names, places = view.ste.typical_documents, view.ste.typical_passages
    return [
        [
            Typical(names[member][rank], (places and tuple(places[member][rank].tolist())) or None)
            for rank in range(max(len(names[member]) for member in members))
            for member in members
            if rank < len(names[member])
        ][:count]
        for members in view.members.values()
    ]


class QuoteFinder:
    """Observes the blocks of a corpus in order, and never holds a whole document.

    Ids may repeat, so a passage is taken from the document that has both its position and its name.
    If there is none, as with older models or files in another order, the openings of all documents
    of that name compete, and the one with most of the topic's words is quoted.
    """

    def __init__(self, view: TopicModel, count: int) -> None:
        self.typical = typical_documents(view, count)
        vocabulary = view.vocabulary
        self._encoder, self._tokenizer = view.encoder, vocabulary.tokenization
        self._keywords = [{vocabulary.words[w] for w in top} for top in view.top_words(KEYWORDS)]
        self._by_number: dict[int, set[Typical]] = {}
        self._topics_by_name: dict[str, set[int]] = {}
        for topic, listed in enumerate(self.typical):
            for one in listed:
                self._topics_by_name.setdefault(one.name, set()).add(topic)
                if one.place:
                    self._by_number.setdefault(one.place[0], set()).add(one)
        self._located: dict[Typical, str] = {}
        self._namesakes: dict[tuple[int, str], list[list[str]]] = {}
        self._numbers, self._openings = sorted(self._by_number), Openings(SEARCHED_BYTES)
        # The number of the document under way, and how many known words of it have passed.
        self._number = self._known = 0
        self._passages: dict[Typical, bytes] = {}

    def observe(self, block: Piece, batch: TokenBatch) -> None:
        """Takes the next block of the corpus, and its known words."""
        first, ended = self._number, len(batch.ends)
        low, high = (bisect.bisect(self._numbers, n) for n in (first - 1, first + ended))
        bounds = line_bounds(block.text).tolist() if low < high else []
        for number in self._numbers[low:high]:
            row = number - first
            text = block.text[bounds[row] : bounds[row + 1]].rstrip(b"\n")
            self._extend(number, text, 0 if row else self._known)
            if row < ended:
                self._end(number, block.names[row])
        self._openings.add(block.text, ended)
        if not self._topics_by_name.keys().isdisjoint(block.names):
            for number, name in enumerate(block.names, first):
                if name in self._topics_by_name:
                    self._keep_namesake(number, name)
        self._number += ended
        self._known = len(batch.ids) + (-int(batch.ends[-1]) if ended else self._known)
        self._openings.forget_before(self._number)

    @property
    def located(self) -> set[tuple[int, str]]:
        return {(one.place[0], one.name) for one in self._located if one.place}

    def quotations(self, corpus_label: str) -> list[list[list[str]]]:
        """An `excerpt` for each entry of `typical`; [] where it was not found."""
        names = set(self._topics_by_name)
        if missing := names - {name for _, name in self._namesakes}:
            warn(
                f"{corpus_label}: {counted(len(missing), 'typical document')} of {len(names):,} "
                f"could not be found, such as {min(missing)!r}. For quotations, give the same "
                "corpus and text options as `jetools train-ste` had."
            )
        for found in self._namesakes.values():
            found.sort(key=lambda parts: len({part.lower() for part in parts[1::2]}))
        return [
            [self._quote(topic, one) for one in listed] for topic, listed in enumerate(self.typical)
        ]

    def _quote(self, topic: int, one: Typical) -> list[str]:
        if one in self._located:
            return excerpt(self._located[one], self._keywords[topic], self._tokenizer)
        namesakes = self._namesakes.get((topic, one.name))
        return namesakes.pop() if namesakes else []

    def _extend(self, number: int, text: bytes, known: int) -> None:
        """Adds to a document's passages their sentences in a part that follows `known` words."""
        lines, bounds = sentence_lines(text)
        ends = known + self._encoder.block(lines)[1]
        for one in self._by_number[number]:
            _, first, end = one.place or ()
            if end > known:
                low, high = np.searchsorted(ends, [first + 1, end])
                part = text[bounds[low] : bounds[min(high + 1, len(ends))]]
                self._passages[one] = (self._passages.get(one, b"") + part)[:SEARCHED_BYTES]

    def _end(self, number: int, name: str) -> None:
        for one in self._by_number[number]:
            if (passage := self._passages.pop(one, b"")) and one.name == name:
                self._located[one] = passage.decode(errors="ignore")

    def _keep_namesake(self, number: int, name: str) -> None:
        for topic in self._topics_by_name[name]:
            found = self._namesakes.setdefault((topic, name), [])
            namesakes = (one for one in self.typical[topic] if one.name == name)
            if len(found) < MOST_NAMESAKES and not all(one in self._located for one in namesakes):
                opening = self._openings.take(number)
                found.append(excerpt(opening, self._keywords[topic], self._tokenizer))
