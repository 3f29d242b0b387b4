"""What a file holds, and whether it is whole."""

from typing import Any

from jetools.api.file_kinds import file_kind
from jetools.cooccur.stream import RecordReader
from jetools.corpus.settings import field_names
from jetools.corpus.vocabulary.files import load_vocabulary, read_vocabulary
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import (
    is_container,
    peek_trailer,
    peek_version,
    read_container,
)
from jetools.formats.records import read_glove_chunks
from jetools.models import model_from_container, read_model
from jetools.runtime.io.inputs import Input, open_input
from jetools.runtime.io.locations import Location
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.text_search.index import Index
from jetools.vectors.settings import ModelOptions

Facts = dict[str, Any]


def info(
    source: Location,
    *,
    verify: bool = False,
    vocab: Location | None = None,
    resources: Resources | None = None,
) -> Facts:
    """The facts about the file `source` that `jetools info --json` prints.

    Args:
        source: The path or URI of a file of jetools, GloVe, word2vec or fastText.
        verify: Check every co-occurrence record. Any other file is always checked in full.
        vocab: The words of one of GloVe's binary files, which hold none.
        resources: The bounds on threads and memory.
    """
    with open_input(source) as opened:
        kind = file_kind(opened)
        if kind == "records":
            facts = _records(opened, verify, vocab)
        elif is_container(opened):
            facts = _container(opened)
        elif kind == "vocabulary":
            vocabulary = read_vocabulary(opened)
            facts = {"format": "glove", "words": len(vocabulary), "tokens": _tokens(vocabulary)}
        else:
            model = read_model(opened, ModelOptions(vocab=vocab), resources)
            facts = {"format": model.kind, "words": len(model), "dim": model.table.dim}
        ours = (
            {"format": "jetools", "version": peek_version(opened)} if is_container(opened) else {}
        )
        return {"file": opened.label, "kind": kind, **ours, **facts, "verified": verify}


def _tokens(vocabulary: Vocabulary) -> int:
    return int(vocabulary.token_counts.sum())


def _words(vocabulary: Vocabulary) -> Facts:
    phrases = len(list(vocabulary.tokenization.phrases))
    return {
        "words": len(vocabulary),
        "tokens": _tokens(vocabulary),
        "tokenizer": vocabulary.tokenizer,
        "text_field": next(iter(field_names(vocabulary.text_field)), None),
        "text_fields": list(field_names(vocabulary.text_field)),
        **({"phrases": phrases} if phrases else {}),
        "vocabulary": vocabulary.options,
    }


def _records(source: Input, verify: bool, vocab: Location | None) -> Facts:
    if not is_container(source) and vocab is None and not verify:
        return {"format": "glove", "records": sum(map(len, read_glove_chunks(source)))}
    reader = RecordReader(source, None if vocab is None else load_vocabulary(vocab))
    if verify or source.size is None:
        with Progress("checking", reader.expected, "records") as progress:
            for chunk in reader.chunks():
                progress.advance(len(chunk))
        totals: Facts = {"records": reader.totals.records, "weight": reader.totals.weight}
    elif reader.is_glove:
        next(reader.chunks())  # refuses a file that ends within a record
        totals = {"records": reader.expected}
    else:
        trailer = peek_trailer(source)
        totals = {key: trailer.get(key) for key in ("records", "weight")}
    header = reader.header
    if reader.is_glove:
        return {"format": "glove", **totals}
    shard = header.shard and "{}/{}".format(*header.shard)
    described = {"shuffled": header.shuffled, "shard": shard, "options": header.options}
    return {**totals, **_words(header.vocabulary), **described}


def _container(source: Input) -> Facts:
    container = read_container(source)
    if container.kind == "checkpoint":
        return {key: container.field(key, dict) for key in ("identity", "state")}
    if container.kind == "vocabulary":
        return _words(Vocabulary.from_container(container))
    if container.kind == "index":
        return Index(container).facts()
    model = model_from_container(container)
    return {**_words(model.vocabulary), **model.facts()}
