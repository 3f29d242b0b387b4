"""Everything that the page shows, as JSON for assets/main.js."""

import dataclasses
from typing import Any

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model
from jetools.report.lexicon import Lexicon, build_lexicon, lexicon_bytes
from jetools.report.word_map import TSNE_BYTES, has_tsne, word_map
from jetools.runtime.arrays import AnyArray
from jetools.runtime.messages import counted
from jetools.runtime.options import option_name
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.ste.analysis.quotes import QuoteFinder
from jetools.ste.analysis.topics import describe_topics
from jetools.ste.analysis.view import TopicView
from jetools.ste.model import SteModel

Json = dict[str, Any]

# What fits on a topic's card.
TOPIC_WORDS = 12
TOPIC_BIGRAMS = 6
TOPIC_DOCUMENTS = 3
# A topic's top words that choose, and are highlighted in, its passages. They are more than the
# card lists, so that a short document is likely to hold some.
KEYWORDS = 50
# About a screenful of cards, in full rows of two, three or four.
AMBIGUOUS_WORDS = 24
# The line of medians has a point for each of so many equal ranges of the log count.
VARIANCE_BINS = 24
# These bound the page's size, whatever the model's.
MAX_DOCUMENTS = 1500
LONGEST_NAME = 200
VARIANCE_POINTS = 2500
MAX_EPOCHS = 1000


def gather(model: Model, corpus: Blocks | None, resources: Resources) -> Json:
    needed = lexicon_bytes(model) + (TSNE_BYTES if has_tsne() else 0)
    # The corpus is read to its end before the lexicon is built, so only the larger need counts.
    needed = max(needed, corpus.plan.memory if corpus else 0)
    plan_memory(resources, Needs("the report", fixed=needed))
    # Reading comes first, so that a mistyped path is reported before the slow steps.
    topics = _topics(model.require_ste("the report"), corpus) if model.has_topics else None
    lexicon = build_lexicon(model, resources)
    facts, columns = model.facts(), model.columns()
    counts, variances = columns.get("count"), columns.get("variance")
    return {
        "kind": model.kind,
        "vocabulary": len(model),
        "dim": lexicon.candidates.units.shape[1],
        "tokens": None if counts is None else int(counts.sum()),
        "documents": facts.get("documents"),
        "words": model.words[: len(lexicon)],
        "counts": None if counts is None else counts[: len(lexicon)].tolist(),
        "senses": _senses(lexicon),
        "ambiguous": topics and lexicon.most_ambiguous(model.words, AMBIGUOUS_WORDS),
        "map": word_map(lexicon),
        "topics": topics,
        "quoted": corpus is not None,
        "variances": None if variances is None else _variances(model.vocabulary, variances),
        "training": _training(model) if facts else None,
    }


def _topics(model: SteModel, corpus: Blocks | None) -> list[Json]:
    shown = max(min(TOPIC_DOCUMENTS, MAX_DOCUMENTS // model.topic_count), 1)
    topics = [
        dataclasses.replace(t, bigrams=t.bigrams[:TOPIC_BIGRAMS], documents=t.documents[:shown])
        for t in describe_topics(model, TOPIC_WORDS)
    ]
    finder = QuoteFinder(TopicView(model), shown)
    quotations = [[[] for _ in t.documents] for t in topics]  # type: list[list[list[str]]]
    if corpus is not None:
        for block in corpus:
            finder.observe(block)
        quotations = finder.quotations(corpus.label)
    return [
        {
            **dataclasses.asdict(topic),
            "documents": [
                [n[:LONGEST_NAME], q] for n, q in zip(topic.documents, quoted, strict=True)
            ],
        }
        for topic, quoted in zip(topics, quotations, strict=True)
    ]


def _senses(lexicon: Lexicon) -> list[list[list[Any]]]:
    """For each word, a [topics, share, neighbours, cosines] per sense; fractions in percent."""
    return [
        [
            [
                s.topics,
                round(100 * s.share),
                [w for w, _ in near],
                [round(100 * c) for _, c in near],
            ]
            for s, near in zip(senses, neighbors, strict=True)
        ]
        for senses, neighbors in zip(lexicon.senses, lexicon.neighbors, strict=True)
    ]


def _variances(vocabulary: Vocabulary, variances: AnyArray) -> Json:
    """A sample of the words, and the medians of all, for the plot of variance against count."""
    counts = np.maximum(vocabulary.counts, 1)
    # By Zipf's law, geometrically spaced ranks are spread about evenly along a log axis of counts.
    sample = np.unique(np.geomspace(1, len(counts), VARIANCE_POINTS).round().astype(int)) - 1
    logs = np.log(counts)
    bins = np.digitize(logs, np.linspace(logs.min(), logs.max(), VARIANCE_BINS + 1)[1:-1])
    groups = [bins == number for number in np.unique(bins)]
    return {
        "learned": bool(variances.min() < variances.max()),
        "words": [vocabulary.words[word][:LONGEST_NAME] for word in sample],
        "counts": counts[sample].tolist(),
        "values": _rounded(variances[sample]),
        "medians": [
            _rounded(np.array([np.median(a[g]) for a in (counts, variances)])) for g in groups
        ],
    }


def _training(model: Model) -> Json:
    """The losses as [epoch, loss], the epoch at which a warm start ended, and the settings."""
    facts = model.facts()
    options, losses = facts["options"], facts["losses"]
    epochs = np.unique(np.linspace(0, len(losses) - 1, MAX_EPOCHS).round().astype(int))
    topics_start = None
    if facts.get("topics", 1) > 1:
        settings = model.require_ste("the report").settings
        topics_start = settings.warm_fraction * len(losses) if settings.init == "warm" else None
    vocabulary = model.vocabulary
    counting = {key: vocabulary.options.get(key) for key in ("min_count", "max_vocab")}
    if stopwords := vocabulary.options.get("stopwords"):
        counting["stopwords"] = counted(len(stopwords), "word")
    return {
        "losses": [[int(e) + 1, float(f"{losses[e]:.5g}")] for e in epochs if losses],
        "topicsStart": topics_start,
        "settings": _settings({**options, "tokenizer": model.tokenizer, **counting}),
    }


def _settings(options: Json) -> list[tuple[str, str]]:
    """As text, since JavaScript would round a 64-bit seed."""
    rows = []
    for name, value in options.items():
        if isinstance(value, dict):
            rows += _settings(value)
        elif isinstance(value, bool):
            rows.append((option_name(name)[2:], "yes" if value else "no"))
        elif value is not None:
            rows.append((option_name(name)[2:], str(value)))
    return sorted(rows)


def _rounded(values: AnyArray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
