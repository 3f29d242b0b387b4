"""Small count matrices, as records in memory and in files."""

from string import digits

import numpy as np

from jetools.cooccur.stream import RecordsHeader, RecordWriter
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import load_container
from jetools.formats.records import RECORD
from jetools.runtime.io.outputs import open_output
from jetools.runtime.threads import parallel_map
from jetools.wemap.model import WemapModel


def zipf_counts(words, seed=0, groups=4):
    """Symmetric counts, full for frequent words and sparse for rare ones. Word i is in group
    i % groups, and meets its own group more often."""
    frequencies = 1 / np.arange(1, words + 1) ** 0.8
    group = np.arange(words) % groups
    means = 0.5 * words * np.outer(frequencies, frequencies) * (1 + 9 * (group[:, None] == group))
    counts = np.triu(np.random.default_rng(seed).poisson(means) / 4)
    return counts + np.triu(counts, 1).T


def records_of(counts):
    words, contexts = np.nonzero(counts)
    records = np.empty(len(words), RECORD)
    records["word"], records["context"], records["value"] = words, contexts, counts[words, contexts]
    return records


def in_chunks(chunks):
    """Stands in for `RecordSource.map`."""
    return lambda work, threads, _most: parallel_map(work, ([chunk] for chunk in chunks), threads)


def vocabulary_of(size, name="w{}".format):
    return Vocabulary(list(map(name, range(size))), np.arange(size, 0, -1) * 100)


def family_name(number, groups=4):
    """Without digits, and with a stem that tells the word's group."""
    return "abcd"[number % groups] * 6 + str(number).translate(str.maketrans(digits, "qrstuvwxyz"))


def write_records(path, records, words, format="jetools", name="w{}".format, counting=None):
    with open_output(path) as output:
        writer = RecordWriter(
            output, RecordsHeader(vocabulary_of(words, name), counting or {}), format
        )
        writer.write(records)
        writer.finish()
    return path


def write_wemap(path, model):
    with open_output(path) as output:
        model.write(output)


def load(path):
    return WemapModel.from_container(load_container(path))


def group_accuracy(model, groups=4):
    """The share of words whose nearest neighbour is of their own group."""
    vectors = model.word_vectors()
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    similarities = vectors @ vectors.T - 2 * np.eye(len(vectors))
    return np.mean(similarities.argmax(axis=1) % groups == np.arange(len(vectors)) % groups)
