"""A small file of every kind that a command reads, ours and other tools'."""

import dataclasses
import shutil

import numpy as np

import jetools
from tests.fixtures.make import RELEASED, STE, WEMAP, make

PAIRS = "boat river 9\nbread cake 8\nboat cake 1\nfish flour 2\noven crew 0\n"


def as_options(settings):
    """The options of a command line that differ from the defaults."""
    return " ".join(
        f"--{field.name.replace('_', '-')}" + ("" if value is True else f" {value}")
        for field in dataclasses.fields(settings)
        if (value := getattr(settings, field.name)) != field.default
    )


TRAIN = {
    "wemap": f"train-wemap records.bin {as_options(WEMAP)}",
    "ste": f"train-ste text.txt --vocab vocab.bin {as_options(STE)}",
}


def make_files(folder):
    shutil.copy(RELEASED / "text.txt", folder)
    make(folder)
    (folder / "pairs.txt").write_text(PAIRS)
    lines = (folder / "text.txt").read_text("utf-8").splitlines()
    rows = [f"{2000 + number % 2},{line}\n" for number, line in enumerate(lines)]
    (folder / "dated.csv").write_text("".join(["year,text\n", *rows]), "utf-8")
    for source, format, name in [
        ("vocab.bin", "glove", "glove-vocab.txt"),
        ("records.bin", "glove", "glove-records.bin"),
        ("wemap.bin", "word2vec", "word2vec.txt"),
        ("wemap.bin", "word2vec-binary", "word2vec.bin"),
    ]:
        jetools.export(folder / source, folder / name, settings=jetools.ExportSettings(format))
    words = len(jetools.load(folder / "wemap.bin"))
    np.random.default_rng(0).normal(size=(2, words, 5)).tofile(folder / "glove-vectors.bin")
    return folder
