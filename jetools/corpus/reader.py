"""A corpus as batches of word ids."""

import dataclasses
import fnmatch
import io
import os
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from jetools.corpus.decoding import read_lines
from jetools.corpus.options import TextOptions
from jetools.corpus.tokenizers import tokenize
from jetools.corpus.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.inputs import Input, open_input
from jetools.runtime.locations import Location
from jetools.runtime.resources import Resources

Source = Location | Iterable[Iterable[str]]
Corpus = Source | Iterable[Source]


@dataclasses.dataclass(frozen=True)
class TokenBatch:
    ids: Ids
    ends: Counts
    names: list[str] | None


def read_documents(sources: Iterable[Source], text: TextOptions) -> Iterator[tuple[str, str]]:
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield from ((str(n), " ".join(tokens)) for n, tokens in enumerate(source, 1))
        elif os.path.isdir(source):
            for path in sorted(filter(Path.is_file, Path(source).rglob("*"))):
                yield str(path), " ".join(read_lines(path))
        else:
            with open_input(source) as stream:
                if stream.head[257:262] != b"ustar":
                    lines = enumerate(read_lines(stream), 1)
                    yield from ((f"{stream.label}:{n}", line) for n, line in lines)
                    continue
                with tarfile.open(fileobj=stream, mode="r|") as archive:
                    for entry in archive:
                        wanted = any(fnmatch.fnmatch(entry.name, p) for p in text.include or "*")
                        if wanted and (member := archive.extractfile(entry)):
                            whole = Input(io.BytesIO(member.read()), entry.name)
                            yield entry.name, " ".join(read_lines(whole))


def read_token_batches(
    sources: Iterable[Source],
    vocabulary: Vocabulary,
    text: TextOptions,
    resources: Resources,
    names: bool = False,
) -> Iterator[TokenBatch]:
    index, count = text.shard or (0, 1)
    known = vocabulary.ids
    for number, (name, document) in enumerate(read_documents(sources, text)):
        if number % count == index:
            ids = [known[t] for t in tokenize(document, vocabulary.tokenizer) if t in known]
            ends = np.array([len(ids)], np.int64)
            yield TokenBatch(np.array(ids, np.uint32), ends, [name] if names else None)
