"""Everything that the page shows, as JSON for assets/main.js."""

from typing import Any

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model, TopicModel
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


def gather(
    model: Model, view: TopicModel | None, texts: Texts | None, resources: Resources
) -> Json:
    """The data for `model`, its topics in `view`, and a corpus. Words go by frequency rank."""
    needed = lexicon_bytes(model) + (TSNE_BYTES if has_tsne() else 0)
    needed += model.sense_rule.tagger_bytes() if view and texts else 0
    plan_memory(resources, Needs("the report", fixed=needed))
    lexicon = build_lexicon(model, resources)
    searched = model.by_frequency[: MAX_SEARCHED_WORDS if view else len(lexicon)]
    ranks, words = np.argsort(model.by_frequency), [model.words[w] for w in searched.tolist()]
    ambiguous = lexicon.most_ambiguous(words, QUOTED_WORDS) if view else []
    sought = {int(searched[rank]): len(lexicon.senses[rank]) for rank in ambiguous}
    finder = None
    if view and texts:
        finder = ExampleFinder(model.vocabulary, model.sense_rule.tagger, sought)
    findings, changes = (
        topic_findings(view, texts, resources, finder) if view else ({"topics": None}, None)
    )
    facts, columns = model.facts(), model.columns()
    counts, variances = columns.get("count"), columns.get("variance")
    general: Json = findings | {
        "kind": model.kind,
        "vocabulary": len(model),
        "dim": lexicon.candidates.units.shape[1],
        "tokens": None if counts is None else int(model.vocabulary.token_counts.sum()),
        "documents": facts.get("documents"),
        "examples": {
            int(ranks[word]): [finder.examples(word, sense)[:1] for sense in range(senses)]
            for word, senses in sought.items()
            if finder
        },
        "map": word_map(lexicon, view),
        "quoted": texts is not None,
        "variances": None if variances is None else _variances(model.vocabulary, variances),
        "training": _training(model) if facts else None,
    }
    # The rarer words are left out until the page fits.
    kept = len(words)
    while True:
        content = general | {
            "words": words[:kept],
            "counts": None if counts is None else counts[searched[:kept]].tolist(),
            "wordTopics": topics_of_words(view, ranks, kept) if view else None,
            "senses": _senses(lexicon, view, kept),
            "ambiguous": [w for w in ambiguous[:AMBIGUOUS_WORDS] if w < kept] if view else None,
            "changes": changes.as_json(ranks, kept) if changes else None,
        }
        if kept <= MAP_WORDS or len(as_json(content)) <= MAX_DATA_BYTES:
            return content
        kept = max(kept * 2 // 3, MAP_WORDS)


def _senses(lexicon: Lexicon, view: TopicModel | None, kept: int) -> list[list[list[Any]]]:
    """For each word of a rank below `kept`, its senses, with shares and cosines in percent.

    A sense is [topics, share, neighbours, cosines] and, in a model with topics, count and judged.
    """
    return [
        [
            [
                view.shown(s.topics) if view else [],
                round(100 * s.share),
                [word for word, _ in near if word < kept],
                [round(100 * cosine) for word, cosine in near if word < kept],
                *([s.count, int(s.judged)] if view else []),
            ]
            for s, near in zip(senses, neighbors, strict=True)
        ]
        for senses, neighbors in zip(lexicon.senses[:kept], lexicon.neighbors[:kept], strict=True)
    ]


def _variances(vocabulary: Vocabulary, variances: AnyArray) -> Json:
    """A sample of the words, and the medians of all, for the plot of variance against count."""
    counts = np.maximum(vocabulary.counts, 1)
    # By Zipf's law, geometrically spaced ranks are spread about evenly along a log axis of counts.
    ranks = np.unique(np.geomspace(1, len(counts), VARIANCE_POINTS).round().astype(int)) - 1
    sample = vocabulary.by_frequency[ranks]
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
    is_warm = facts.get("topics", 1) > 1 and options["init"] == "warm"
    vocabulary = model.vocabulary
    counting = {key: vocabulary.options.get(key) for key in ("min_count", "max_vocab")}
    if stopwords := vocabulary.options.get("stopwords"):
        counting["stopwords"] = counted(len(stopwords), "word")
    return {
        "losses": [[int(e) + 1, float(f"{losses[e]:.5g}")] for e in epochs if losses],
        "topicsStart": options["warm_fraction"] * len(losses) if is_warm else None,
        "settings": _settings({**options, "tokenizer": model.tokenizer, **counting}),
    }


def _settings(options: Json) -> list[tuple[str, str]]:
    """The settings as text, since JavaScript would round a 64-bit seed."""
    rows = []
    for name, value in options.items():
        if isinstance(value, dict):
            rows += _settings(value)
        elif isinstance(value, bool):
            rows.append((option_name(name)[2:], "yes" if value else "no"))
        elif value is not None:
            rows.append((option_name(name)[2:], str(value)))
    return sorted(rows)
