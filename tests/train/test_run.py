"""One line from text to a model, with either trainer."""

import lzma
import random

import numpy as np
import pytest

import jetools as library
from jetools.runtime.arrays import unit_rows

TRAINERS = pytest.mark.parametrize("kind", ["wemap", "ste"])
SUBJECTS = [
    "river water fish boat shore reed stream flood",
    "money loan cash debt credit fee bond coin",
    "doctor nurse ward patient fever pill clinic virus",
    "goal match team coach league striker pitch score",
]


def documents(count=300, seed=0):
    """Each is about one subject. Plurals make spelling say something, as in real text."""
    generator = random.Random(seed)
    for _ in range(count):
        words = generator.choices(generator.choice(SUBJECTS).split(), k=12)
        yield [form for word in words for form in (word, word + "s")]


def write(path, count=300, seed=0):
    path.write_text("".join(" ".join(words) + ".\n" for words in documents(count, seed)).title())
    return path


def train(kind, *arguments, **options):
    return getattr(library, f"train_{kind}")(*arguments, **{"dim": 8, **options})


@TRAINERS
def test_a_pipe_gives_the_model_that_the_stages_give(jetools, tmp_path, kind):
    text, options = write(tmp_path / "text"), ["--dim", 8, "--epochs", 2, "--deterministic"]
    jetools("vocab", "text", "--min-count", 3, "-o", "vocab")
    jetools(f"train-{kind}", "text", "--vocab", "vocab", *options, "-o", "staged")
    piped = lzma.compress(text.read_bytes())
    jetools(f"train-{kind}", "--min-count", 3, *options, "-o", "direct.vec", input=piped)
    staged, direct = library.load(tmp_path / "staged"), library.load(tmp_path / "direct.vec")
    assert (tmp_path / "direct.vec").read_text().startswith("64 8\n")
    assert direct.words == staged.words and "river" in staged.words
    np.testing.assert_allclose(direct.vectors, staged.vectors, atol=1e-5)


@TRAINERS
def test_a_generator_gives_a_model_that_saves_as_the_output_would(kind, tmp_path):
    options = {"window": 3, "min_count": 2, "sample": 0, "deterministic": True, "memory": "8G"}
    model = train(kind, documents(), **options)
    assert not list(tmp_path.iterdir())
    model.save(tmp_path / "saved")
    train(kind, documents(), tmp_path / "written", **options)
    assert (tmp_path / "saved").read_bytes() == (tmp_path / "written").read_bytes()
    assert model.similarity("river", "boat") > model.similarity("river", "loan")


@TRAINERS
@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ({"vector_size": 8}, "Use dim="),
        ({"min_cuont": 1}, "Use min_count="),
        ({"output": 100}, "dim=100"),
        ({"settings": {"dim": 8}}, "plain keywords"),
        ({"window": 0}, "--window must be"),
    ],
)
def test_a_wrong_call_names_the_right_one(kind, call, remedy):
    with pytest.raises(library.UsageError, match=remedy):
        train(kind, documents(), **call)


def test_options_for_text_are_refused_with_records(tmp_path):
    library.vocab(text := write(tmp_path / "text"), tmp_path / "vocab")
    library.count_cooccurrences(text, tmp_path / "records", vocab=tmp_path / "vocab")
    for option in "window", "min_count":
        with pytest.raises(library.UsageError, match="records are already counted"):
            train("wemap", tmp_path / "records", **{option: 5})


@TRAINERS
@pytest.mark.parametrize("name", ["old.bin", "old.vec"])
def test_an_update_keeps_the_words_that_the_new_text_lacks(kind, name, tmp_path):
    old = train(kind, documents(), tmp_path / name, epochs=3)
    text = [[*words, "turbine"] for words in documents(seed=1) if words[0] not in SUBJECTS[1]]
    new = train(kind, text, init_from=tmp_path / name, epochs=2)
    assert set(new.words) == {*old.words, "turbine"}
    assert np.prod(unit_rows(np.array([old["loan"], new["loan"]])), axis=0).sum() > 0.9


@TRAINERS
def test_a_pretrained_start_adds_its_words_to_a_given_vocabulary_but_for_stop_words(kind, tmp_path):
    old = train(kind, documents(), tmp_path / "old.vec", epochs=3)
    text = [[*words, "turbine"] for words in documents(seed=1) if words[0] not in SUBJECTS[1]]
    (stop := tmp_path / "stop").write_text("river\ncoin\n")
    library.vocab(text, tmp_path / "vocab", settings=library.VocabSettings(stopwords=stop))
    for words in {"vocab": tmp_path / "vocab"}, {"stopwords": stop}:
        new = train(kind, text, init_from=tmp_path / "old.vec", epochs=2, **words)
        assert set(new.words) == {*old.words, "turbine"} - {"river", "coin"}
        assert np.prod(unit_rows(np.array([old["loan"], new["loan"]])), axis=0).sum() > 0.9


def test_updates_inherit_the_window_and_the_lexicon(tmp_path):
    (tmp_path / "opposites").write_text("river water\n")
    options = {"window": 2, "deterministic": True}
    plain = train("wemap", documents(), **options)
    train("wemap", documents(), tmp_path / "0", antonyms=tmp_path / "opposites", **options)
    (tmp_path / "opposites").unlink()
    for number in 1, 2:
        text, files = documents(200, number), [tmp_path / str(n) for n in (number, number - 1)]
        model = library.train_wemap(text, files[0], init_from=files[1], deterministic=True)
    assert model.trained.counting["window"] == 2
    assert model.similarity("river", "water") < plain.similarity("river", "water") - 0.5


@TRAINERS
def test_too_little_memory_is_refused_with_a_size_that_suffices_for_all(jetools, tmp_path, kind):
    generator, syllables = random.Random(0), [a + b for a in "bdfgklmnprst" for b in "aeiou"]
    stems = ["".join(generator.choices(syllables, k=4)) for _ in range(10_000)]
    lines = (f"{stem} {stem}s {stem}ing {stem}ed\n" for stem in stems)
    (tmp_path / "text").write_text("".join(lines) * 2)
    line = f"train-{kind} text --min-count 1 --epochs 2 --threads 1 -o model --memory".split()
    refusal = jetools(*line, "170M", status=1).stderr
    assert "training" not in refusal and not (tmp_path / "model").exists()
    jetools(*line, refusal.split(" needs ")[1].split()[0])
    steps = library.load(tmp_path / "model").trained.steps
    assert {"wemap": "subwords", "ste": "senses"}[kind] in steps
