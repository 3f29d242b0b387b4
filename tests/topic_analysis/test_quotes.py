import dataclasses

import numpy as np
import pytest

import jetools
from jetools.corpus.batches import TokenBatch
from jetools.corpus.reading.documents import Piece
from jetools.topic_analysis.quotes import QuoteFinder
from jetools.topic_analysis.topic_model import TopicModel


@pytest.mark.parametrize("block_words", [3, 50, 10_000])
def test_a_passage_is_found_deep_in_a_document_that_spans_blocks(folder, block_words):
    ste = jetools.load(folder / "ste.bin").ste
    own, other = (TopicModel(ste).top_words(10)[topic] for topic in (0, 1))
    passage, filler = (
        " ".join(ste.vocabulary.words[w] for w in top) + " end." for top in (own, other)
    )
    # The same words come earlier in capitals, which this model does not know, and in a namesake.
    documents = [passage, " ".join([passage.upper(), *[filler] * 30, passage, filler]), filler]
    places = [np.array([[1, 300, 310]]), *[np.zeros((0, 3), np.int64)] * 3]
    ste = dataclasses.replace(ste, typical_documents=[["x"], [], [], []], typical_passages=places)
    view = TopicModel(ste)
    finder, words = QuoteFinder(view, 1), [w for text in documents for w in f"{text} \n".split(" ")]
    for start in range(0, len(words), block_words):
        text = " ".join([*words[start : start + block_words], ""]).encode()
        ids, ends = view.encoder.block(text)
        finder.observe(Piece(text, ["x"] * len(ends)), TokenBatch(ids, ends, None))
    assert finder.located == {(1, "x")}
    assert "".join(finder.quotations("corpus")[0][0]).startswith(passage.removesuffix(" end."))
