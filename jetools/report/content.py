"""Everything that the page shows, as JSON for assets/main.js."""

from typing import Any

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model
from jetools.report.findings import Texts, topic_findings
from jetools.report.lexicon import Lexicon, build_lexicon, lexicon_bytes
from jetools.report.page import MAX_DATA_BYTES, as_json
from jetools.report.topic_cards import LONGEST_NAME, rounded, topics_of_words
from jetools.report.word_map import MAP_WORDS, TSNE_BYTES, has_tsne, word_map
from jetools.runtime.arrays import AnyArray
from jetools.runtime.messages import counted
from jetools.runtime.options import option_name
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.senses.examples import ExampleFinder
from jetools.senses.sense_tags import tagging_bytes
from jetools.topic_analysis.view import TopicView

Json = dict[str, Any]

# About a screenful of cards, in full rows of two, three or four.
AMBIGUOUS_WORDS = 12
# The senses of so many of the most ambiguous words get a line of the corpus each.
QUOTED_WORDS = 300
# The line of medians has a point for each of so many equal ranges of the log count.
VARIANCE_BINS = 24
# These bound the page's size, whatever the model's.
MAX_SEARCHED_WORDS = 100_000
VARIANCE_POINTS = 2500
MAX_EPOCHS = 1000


def gather(model: Model, view: TopicView | None, texts: Texts | None, resources: Resources) -> Json:
    needed = lexicon_bytes(model) + (TSNE_BYTES if has_tsne() else 0)
    needed += tagging_bytes(view.model) if view and texts else 0
    plan_memory(resources, Needs("the report", fixed=needed))
    lexicon = build_lexicon(model, resources)
    ambiguous = lexicon.most_ambiguous(model.words, QUOTED_WORDS) if view else []
    sought = {word: len(lexicon.senses[word]) for word in ambiguous}
    examples = ExampleFinder(view.model, model.sense_tags, sought) if view and texts else None
    findings = topic_findings(view, texts, resources, examples) if view else {"topics": None}
    facts, columns = model.facts(), model.columns()
    counts, variances = columns.get("count"), columns.get("variance")
    searched = min(len(model), MAX_SEARCHED_WORDS) if view else len(lexicon)
    content: Json = findings | {
        "kind": model.kind,
        "vocabulary": len(model),
        "dim": lexicon.candidates.units.shape[1],
        "tokens": None if counts is None else int(model.vocabulary.token_counts.sum()),
        "documents": view.model.corpus_documents if view else None,
        "words": model.words[:searched],
        "counts": None if counts is None else counts[:searched].tolist(),
        "wordTopics": topics_of_words(view, searched) if view else None,
        "senses": _senses(lexicon, view),
        "ambiguous": ambiguous[:AMBIGUOUS_WORDS] if view else None,
        "examples": {
            word: [examples.examples(word, sense)[:1] for sense in range(senses)]
            for word, senses in sought.items()
            if examples
        },
        "map": word_map(lexicon, view),
        "quoted": texts is not None,
        "variances": None if variances is None else _variances(model.vocabulary, variances),
        "training": _training(model) if facts else None,
    }
    _keep_words(content, searched)
    while len(content["words"]) > MAP_WORDS and len(as_json(content)) > MAX_DATA_BYTES:
        _keep_words(content, max(len(content["words"]) * 2 // 3, MAP_WORDS))
    return content


def _keep_words(content: Json, count: int) -> None:
    """Drops all but the first `count` words, and every mention of the others by their ids."""
    if count < len(content["senses"]):
        for _, _, neighbors, cosines, *_ in (
            s for senses in content["senses"][:count] for s in senses
        ):
            cosines[:] = [c for word, c in zip(neighbors, cosines, strict=True) if word < count]
            neighbors[:] = [word for word in neighbors if word < count]
    for key in ("words", "counts", "wordTopics", "senses"):
        content[key] = content[key] and content[key][:count]
    content["ambiguous"] = content["ambiguous"] and [w for w in content["ambiguous"] if w < count]
    if changes := content.get("changes"):
        changes["words"] = [
            [*row, [[word for word in near if word < count] for near in neighbors]]
            for *row, neighbors in changes["words"]
            if row[0] < count
        ]


def _senses(lexicon: Lexicon, view: TopicView | None) -> list[list[list[Any]]]:
    """For each word, [topics, share, neighbours, cosines, count, judged] per sense, in percent."""
    return [
        [
            [
                view.shown(s.topics) if view else [],
                round(100 * s.share),
                [w for w, _ in near],
                [round(100 * c) for _, c in near],
                *([s.count, int(s.judged)] if view else []),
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
        "values": rounded(variances[sample]),
        "medians": [
            rounded(np.array([np.median(a[g]) for a in (counts, variances)])) for g in groups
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
