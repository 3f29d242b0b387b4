"""Everything that the page shows, as JSON for assets/main.js."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import HIDDEN, Model, TopicModel
from jetools.report.findings import Texts, topic_findings
from jetools.report.lexicon import (
    Lexicon,
    build_lexicon,
    frequent_senses,
    lexicon_bytes,
    of_first_words,
)
from jetools.report.page import MAX_DATA_BYTES, as_json
from jetools.report.privacy import masked, masked_words
from jetools.report.topic_cards import LONGEST_NAME, rounded, topics_of_words
from jetools.report.word_map import MAP_WORDS, word_map
from jetools.runtime.arrays import AnyArray
from jetools.runtime.messages import counted
from jetools.runtime.options import option_name
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.runtime.threads import one_blas_thread
from jetools.senses.examples import ROUND_BYTES, ExampleFinder

Json = dict[str, Any]

# About a screenful of cards, in full rows of two, three or four.
AMBIGUOUS_WORDS = 12
# The senses of so many of the most ambiguous words get a line of the corpus each.
QUOTED_WORDS = 100
# The line of medians has a point for each of so many equal ranges of the log count.
VARIANCE_BINS = 24
# These bound the page's size, whatever the model's.
MAX_SEARCHED_WORDS = 100_000
VARIANCE_POINTS = 2500
MAX_EPOCHS = 1000


def gather(
    about: Json, model: Model, view: TopicModel | None, texts: Texts | None, resources: Resources
) -> bytes:
    """The JSON of `about`, `model`, its topics in `view`, and a corpus. Words go by their rank."""
    quotes = bool(texts and texts.quotes)
    needed = lexicon_bytes(model) + (model.sense_rule.tagger_bytes() + ROUND_BYTES if quotes else 0)
    threads = plan_memory(resources, Needs("the report", fixed=needed)).threads
    searched, ranks = model.by_frequency[:MAX_SEARCHED_WORDS], np.argsort(model.by_frequency)
    words = masked_words(np.array(model.words, object)[searched].tolist())
    senses, candidates = frequent_senses(model, words)
    # t-SNE's steps are too short to share among threads, so it runs beside the other work.
    with ThreadPoolExecutor(1) as beside:
        laid_out = beside.submit(one_blas_thread()(word_map), senses, view)
        if threads == 1:
            laid_out.result()
        lexicon = build_lexicon(senses, candidates, threads)
        ambiguous = lexicon.most_ambiguous(model, QUOTED_WORDS)
        sizes, finder = np.bincount(senses.owners).tolist(), None
        if view and quotes and ambiguous:
            sought = {int(searched[rank]): sizes[rank] for rank in ambiguous}
            tagger = model.sense_rule.tagger
            finder = ExampleFinder(model.vocabulary, tagger, sought, 1, threads, view.encoder)
        findings, changes = (
            topic_findings(view, texts, resources, finder) if view else ({"topics": None}, None)
        )
    facts, columns = model.facts(), model.columns()
    counts, variances = columns.get("count"), columns.get("variance")
    general: Json = {
        **about,
        **findings,
        "kind": model.kind,
        "vocabulary": len(model),
        "dim": candidates.units.shape[1],
        "tokens": None if counts is None else int(model.vocabulary.token_counts.sum()),
        "documents": facts.get("documents"),
        "examples": {
            rank: [finder.examples(int(searched[rank]), sense) for sense in range(sizes[rank])]
            for rank in ambiguous
            if finder
        },
        "map": laid_out.result(),
        "labelRows": [(z, masked(name), masked(top)) for z, name, top in view.label_rows()]
        if view
        else None,
        "hasCorpus": texts is not None,
        "quoted": quotes,
        "holdsIds": model.vocabulary.holds_ids,
        "variances": None if variances is None else _variances(model.vocabulary, variances),
        "training": _training(model) if facts else None,
    }
    # The rarer words are left out until the page fits.
    kept = len(words) if view else len(lexicon)
    while True:
        content = general | {
            "words": words[:kept],
            "counts": None if counts is None else counts[searched[:kept]],
            "wordTopics": topics_of_words(view, ranks, kept) if view else None,
            "senses": _senses(lexicon, view, kept),
            "ambiguous": [rank for rank in ambiguous[:AMBIGUOUS_WORDS] if rank < kept],
            "changes": changes.as_json(ranks, kept) if changes else None,
        }
        if len(data := as_json(content)) <= MAX_DATA_BYTES or kept <= MAP_WORDS:
            return data
        kept = max(kept * 2 // 3, MAP_WORDS)


def _senses(lexicon: Lexicon, view: TopicModel | None, kept: int) -> dict[str, AnyArray]:
    """The senses of the words of a rank below `kept`, of which each word has `sizes`.

    The other arrays have a row for each sense. Shares and cosines are in percent; -1 is padding.
    """
    senses = of_first_words(lexicon.senses, kept)
    neighbors, cosines = (a[: len(senses.owners)] for a in (lexicon.neighbors, lexicon.cosines))
    is_shown = (neighbors >= 0) & (neighbors < kept)
    arrays = {
        "sizes": np.bincount(senses.owners),
        "neighbors": np.where(is_shown, neighbors, -1),
        "cosines": np.rint(100 * np.where(is_shown, cosines, 0)),
        "shares": np.rint(100 * senses.shares),
        "counts": senses.counts,
        "judged": senses.judged,
    }
    if view:
        topics = np.append(view.numbers, HIDDEN)[senses.topics]
        arrays |= {"topicSizes": (topics != HIDDEN).sum(axis=1), "topics": topics[topics != HIDDEN]}
    return arrays


def _variances(vocabulary: Vocabulary, variances: AnyArray) -> Json:
    """A sample of the words, and the medians of all, for the plot of variance against count."""
    counts = np.maximum(vocabulary.counts, 1)
    # By Zipf's law, geometrically spaced ranks are spread about evenly along a log axis of counts.
    ranks = np.unique(np.geomspace(1, len(counts), VARIANCE_POINTS).round().astype(int)) - 1
    sample = vocabulary.by_frequency[ranks]
    words, logs = [vocabulary.words[word] for word in sample.tolist()], np.log(counts)
    bins = np.digitize(logs, np.linspace(logs.min(), logs.max(), VARIANCE_BINS + 1)[1:-1])
    groups = [np.flatnonzero(bins == number) for number in np.flatnonzero(np.bincount(bins))]
    return {
        "learned": bool(variances.min() < variances.max()),
        "words": [word[:LONGEST_NAME] for word in masked_words(words)],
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
