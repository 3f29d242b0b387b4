"""Sums the vocabularies of shards into the one that a single pass would have given."""

import dataclasses
import mmap
from collections.abc import Iterator, Sequence

import numpy as np

from jetools.corpus.settings import VocabSettings
from jetools.corpus.shards import Shard, check_shards
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.counting import SMALLEST_BUDGET, Counted
from jetools.corpus.vocabulary.selecting import select_words
from jetools.corpus.vocabulary.tally import PIECE_BYTES, Tally
from jetools.corpus.vocabulary.vocabulary import stored_text_field
from jetools.formats.container import Container, Header, corrupt, load_container, read_container
from jetools.formats.decoding import is_utf8
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.inputs import Input
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import Output
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources

_OPTIONS = "vocabulary.options"
_MUST_AGREE = {
    "vocabulary.tokenizer": "with another --tokenizer",
    "vocabulary.spellings": "on text in another language",
    "vocabulary.text_field": "with another --text-field",
    f"{_OPTIONS}.stopwords": "with other --stopwords",
    "vocabulary.stop_phrases": "with other --stopwords",
    f"{_OPTIONS}.drop": "with another --drop",
}


def merge_vocabularies(
    sources: Sequence[Location | Input],
    output: Output,
    settings: VocabSettings,
    resources: Resources,
) -> None:
    """Takes all the shards of one corpus, or whole corpora that were counted in full.

    Of `settings`, only `min_count`, `max_vocab` and `format` apply.
    """
    if not sources:
        raise UsageError("there is nothing to merge. Name the shards' vocabularies.")
    needs = Needs("merging vocabularies", fixed=SMALLEST_BUDGET, buffers=SMALLEST_BUDGET)
    headers: list[Container] = []
    tokens, tokenizer = 0, None
    with Tally(plan_memory(resources, needs).buffers, 1, resources) as tally:
        for source in sources:
            part = _read(source)
            headers.append(dataclasses.replace(part, arrays={}))
            _check_options(part, headers[0])
            own = Tokenizer.from_container(part)
            tokenizer = tokenizer or own
            tokenizer = dataclasses.replace(tokenizer, spaced=tokenizer.spaced or own.spaced)
            if own.phrases.phrases != tokenizer.phrases.phrases:
                raise _disagreement(part, "with other --phrases", headers[0])
            if not tokens <= (tokens := tokens + part.field(f"{_OPTIONS}.tokens", int)) < 2**63:
                raise corrupt(part.label, "the number of tokens is out of range")
            for piece in _pieces(part):
                tally.counter().add(piece)
        check_shards([(header.label, _shard(header)) for header in headers])
        first = headers[0]
        stopwords = first.field(f"{_OPTIONS}.stopwords", list)
        drop = first.field(f"{_OPTIONS}.drop", (list, type(None))) or []
        if not all(isinstance(word, str) for word in stopwords + drop):
            raise corrupt(first.label, "a stop word is not text")
        options: Header = {"stopwords": stopwords, "tokens": tokens}
        if drop:
            options["drop"] = drop
        assert tokenizer is not None
        label = f"{first.label} and the others"
        selection = select_words(tally, tokenizer, settings, options, label)
        Counted(selection, stored_text_field(first), label).write(output, settings.format)


def _read(source: Location | Input) -> Container:
    if isinstance(source, Input):
        return read_container(source, ["vocabulary"])
    return load_container(source, ["vocabulary"])


def _shard(part: Container) -> Shard | None:
    if "shard" not in part.field(_OPTIONS, dict):
        return None
    index, count = (part.field(f"{_OPTIONS}.shard.{key}", int) for key in ("index", "count"))
    if not 0 <= index < count:
        raise corrupt(part.label, "its shard does not exist")
    return index, count


def _check_options(part: Container, first: Container) -> None:
    options = part.field(_OPTIONS, dict)
    if options.get("min_count") not in (0, 1) or options.get("max_vocab") is not None:
        raise JetoolsError(
            f"{part.label}: its rare words were left out, so the sum would be wrong. "
            "Count it with --shard I/N, or with --min-count 1 and no --max-vocab."
        )
    if "widespread" in options:
        raise JetoolsError(
            f"{part.label}: its commonest words were left out, so the sum would be wrong. "
            "Count it without --max-doc-share."
        )
    must_agree = dict(_MUST_AGREE)
    if _shard(part) and _shard(first):
        must_agree[f"{_OPTIONS}.shard.corpus"] = "on other text, or with other --documents,"
    for path, difference in must_agree.items():
        if part.field(path, object) != first.field(path, object):
            raise _disagreement(part, difference, first)


def _disagreement(part: Container, difference: str, first: Container) -> JetoolsError:
    return JetoolsError(
        f"{part.label}: it was counted {difference} than {first.label}. "
        "Count every shard with the same command."
    )


def _pieces(part: Container) -> Iterator[WordCounts]:
    """Checked a piece at a time, since the file may be larger than memory."""
    data = part.array("vocabulary.words.bytes", np.uint8, None)
    ends = part.array("vocabulary.words.ends", np.int64, None)
    whole = WordCounts(data, ends, part.array("vocabulary.counts", np.int64, len(ends)))
    for piece in whole.pieces(8 * PIECE_BYTES):
        lengths = np.diff(piece.ends, prepend=0)
        if (lengths <= 0).any() or piece.ends[-1] != len(piece.data) or (piece.counts < 0).any():
            raise corrupt(part.label, "its words or counts are out of order")
        splits_a_character = (piece.data[piece.ends - lengths] & 0xC0 == 0x80).any()
        if splits_a_character or not is_utf8(piece.data):
            raise corrupt(part.label, "a word is not UTF-8")
        yield piece
        if isinstance(data.base, mmap.mmap):  # mapped pages count as resident until released
            data.base.madvise(mmap.MADV_DONTNEED)
