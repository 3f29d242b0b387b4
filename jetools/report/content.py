"""Everything that the page shows, as JSON for assets/main.js."""

import dataclasses
from typing import Any

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.models import Model
from jetools.report.lexicon import Lexicon, build_lexicon, lexicon_bytes
from jetools.report.quotes import passage, read_openings
from jetools.report.word_map import TSNE_BYTES, has_tsne, word_map
from jetools.runtime.arrays import AnyArray
from jetools.runtime.messages import counted, warn
from jetools.runtime.resources import Resources
from jetools.runtime.settings import option_name
from jetools.ste.analysis.topics import describe_topics, top_words
from jetools.ste.model import SteModel
from jetools.wemap.model import WemapModel

Json = dict[str, Any]

TOPIC_WORDS = 12
TOPIC_BIGRAMS = 6
TOPIC_DOCUMENTS = 3
MAX_DOCUMENTS = 1500
KEYWORDS = 50
LONGEST_NAME = 200
AMBIGUOUS_WORDS = 24
VARIANCE_POINTS = 2500
VARIANCE_BINS = 24
MAX_EPOCHS = 1000


def gather(model: Model, corpus: Blocks | None, resources: Resources) -> Json:
    needed = lexicon_bytes(model) + (TSNE_BYTES if has_tsne() else 0)
    resources.spare_memory(max(needed, corpus.plan.memory if corpus else 0), "the report")
    # The corpus comes first: a mistyped path should not cost the wait for the rest.
    topics = None if model.ste is None else _topics(model.ste, corpus)
    lexicon = build_lexicon(model, resources)
    trained = model.trained
    return {
        "kind": model.kind,
        "vocabulary": len(model),
        "dim": lexicon.candidates.units.shape[1],
        "tokens": trained and int(trained.vocabulary.counts.sum()),
        "documents": model.ste and model.ste.document_count,
        "words": model.words[: len(lexicon)],
        "counts": trained and trained.vocabulary.counts[: len(lexicon)].tolist(),
        "senses": _senses(lexicon),
        "ambiguous": model.ste and lexicon.most_ambiguous(model.words, AMBIGUOUS_WORDS),
        "map": word_map(lexicon),
        "topics": topics,
        "quoted": corpus is not None,
        "variances": _variances(trained) if isinstance(trained, WemapModel) else None,
        "training": trained and _training(trained),
    }


def _topics(model: SteModel, corpus: Blocks | None) -> list[Json]:
    shown = max(min(TOPIC_DOCUMENTS, MAX_DOCUMENTS // model.topic_count), 1)
    topics = [
        dataclasses.replace(t, bigrams=t.bigrams[:TOPIC_BIGRAMS], documents=t.documents[:shown])
        for t in describe_topics(model, TOPIC_WORDS)
    ]
    names = {name for topic in topics for name in topic.documents}
    openings = {} if corpus is None else read_openings(corpus, names)
    if corpus is not None and len(openings) < len(names):
        warn(
            f"{corpus.label}: {counted(len(names) - len(openings), 'typical document')} of "
            f"{len(names):,} could not be found, such as {min(names - set(openings))!r}. "
            "Give the same corpus and text options as `jetools train-ste` had."
        )
    tokenizer = model.vocabulary.tokenizer
    return [
        {
            **dataclasses.asdict(topic),
            "documents": [
                [name[:LONGEST_NAME], passage(openings.get(name, ""), set(keywords), tokenizer)]
                for name in topic.documents
            ],
        }
        for topic, keywords in zip(topics, top_words(model, KEYWORDS), strict=True)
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


def _variances(model: WemapModel) -> Json:
    """Ranks in equal ratios give a sample that is about even along the axis of counts."""
    counts, variances = np.maximum(model.vocabulary.counts, 1), model.variances
    sample = np.unique(np.geomspace(1, len(counts), VARIANCE_POINTS).round().astype(int)) - 1
    logs = np.log(counts)
    bins = np.digitize(logs, np.linspace(logs.min(), logs.max(), VARIANCE_BINS + 1)[1:-1])
    groups = [bins == number for number in np.unique(bins)]
    return {
        "learned": bool(variances.min() < variances.max()),
        "words": [model.vocabulary.words[word][:LONGEST_NAME] for word in sample],
        "counts": counts[sample].tolist(),
        "values": _short(variances[sample]),
        "medians": [
            _short(np.array([np.median(a[g]) for a in (counts, variances)])) for g in groups
        ],
    }


def _training(model: SteModel | WemapModel) -> Json:
    epochs = np.unique(np.linspace(0, len(model.losses) - 1, MAX_EPOCHS).round().astype(int))
    losses = [[int(e) + 1, float(f"{model.losses[e]:.5g}")] for e in epochs if model.losses]
    topics_start = None
    if isinstance(model, SteModel) and model.topic_count > 1 and model.settings.init == "warm":
        topics_start = model.settings.warm_fraction * len(model.losses)
    vocabulary = model.vocabulary
    counting = {key: vocabulary.options.get(key) for key in ("min_count", "max_vocab")}
    if stopwords := vocabulary.options.get("stopwords"):
        counting["stopwords"] = counted(len(stopwords), "word")
    return {
        "losses": losses,
        "topicsStart": topics_start,
        "settings": _settings({**model.options, "tokenizer": vocabulary.tokenizer, **counting}),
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


def _short(values: AnyArray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
