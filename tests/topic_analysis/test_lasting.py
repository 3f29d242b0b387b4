"""Labels and numbers that follow their topics into another model, and the default names."""

import csv
import io
import json
import random

import numpy as np
import pytest

import jetools as library
from jetools.topic_analysis.matching import TopicMatch, compared_words, match_topics
from jetools.topic_analysis.renumbering import reordered, with_earlier_numbers

SUBJECTS = {
    "river": "river water fish boat shore reed stream flood",
    "money": "money loan cash debt credit fee bond coin",
    "doctor": "doctor nurse ward patient fever pill clinic virus",
    "goal": "goal match team coach league striker pitch score",
    "star": "star planet orbit comet moon galaxy rocket crater",
}


def trained(subjects, seed):
    draw = random.Random(seed)
    texts = [draw.choices(SUBJECTS[draw.choice(subjects)].split(), k=25) for _ in range(300)]
    settings = library.SteSettings(topics=4, dim=8, epochs=3, seed=seed, deterministic=True)
    return library.train_ste(texts, settings=settings)


def subject_of(topic):
    return next(name for name, words in SUBJECTS.items() if topic.words[0] in words.split())


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """In the new model, stars have replaced football, and no other subject has kept its number."""
    old, new = trained([*SUBJECTS][:4], 1), trained(["river", "money", "doctor", "star"], 2)
    numbers = {subject_of(topic): topic.topic for topic in new.topics()}
    order = [numbers.get(subject_of(topic), numbers["star"]) for topic in old.topics()]
    path = tmp_path_factory.mktemp("lasting")
    old.save(path / "old.bin")
    library.Model(reordered(new.ste, np.roll(order, 1)), "ste").save(path / "new.bin")
    return path / "old.bin", path / "new.bin"


def test_each_topic_is_matched_once_and_the_most_alike_first():
    found = match_topics(["abcd", "abce", "wxyzv", ""], ["abce", "abpq", "w"])
    assert found == [
        TopicMatch(1, 0.5),
        TopicMatch(0, 1),
        TopicMatch(None, 0.2),
        TopicMatch(None, 0),
    ]
    assert [match.place for match in match_topics(["ab"], ["ab", "ab"], [1])] == [1]


def test_labels_follow_their_words_or_are_reported_gone(jetools, models, tmp_path):
    old, new = models
    header, *rows = csv.reader(
        io.StringIO(jetools("topics", old, "--format", "labels").stdout.decode())
    )
    assert header == ["topic", "label", "words"]
    for row, topic in zip(rows, library.topics(old), strict=True):
        assert row[1] == topic.label
        row[1] = "hide" if subject_of(topic) == "money" else f"About {subject_of(topic)}"
    with open(tmp_path / "labels.csv", "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    assert not jetools("topics", old, "--labels", "labels.csv").stderr
    run = jetools("topics", new, "--labels", "labels.csv", "--json")
    labels = {row["words"][0]: row["label"] for row in map(json.loads, run.stdout.splitlines())}
    by_subject = {subject_of(t): labels.get(t.words[0]) for t in library.topics(new)}
    assert not by_subject.pop("star").startswith("About")
    assert by_subject == {"river": "About river", "doctor": "About doctor", "money": None}
    assert "(About goal)" in run.stderr and "3 labels followed" in run.stderr


def test_against_names_each_topics_match(jetools, models):
    old, new = models
    subjects = [subject_of(topic) for topic in library.topics(old)]
    rows = map(json.loads, jetools("topics", new, "--against", old, "--json").stdout.splitlines())
    for row, topic in zip(rows, library.topics(new), strict=True):
        is_old = subject_of(topic) in subjects
        expected = (subjects.index(subject_of(topic)), 1) if is_old else (None, 0)
        assert (row["match"], row["agreement"]) == expected


def test_a_retrained_model_takes_the_earlier_numbers(models, caplog):
    old, new = map(library.load, models)
    kept = library.Model(with_earlier_numbers(new.ste, compared_words(old.ste)), "ste")
    before = [subject_of(topic) for topic in old.topics()]
    assert [subject_of(t) for t in kept.topics()] == [s.replace("goal", "star") for s in before]
    assert f"other subjects: {before.index('goal')}." in caplog.text


def test_reordering_changes_nothing_but_the_numbers(folder, tmp_path):
    old, order = library.load(folder / "ste.bin"), np.array([2, 0, 3, 1])
    library.Model(reordered(old.ste, order), "ste").save(tmp_path / "new.bin")
    new, text = library.load(tmp_path / "new.bin"), (folder / "unseen.txt").read_text()[:2000]
    for topic, was in zip(new.topics(), np.array(old.topics())[order], strict=True):
        assert vars(topic) == vars(was) | {"topic": topic.topic, "members": [topic.topic]}
    np.testing.assert_allclose(new.infer(text), old.infer(text)[order], atol=1e-6)
    np.testing.assert_allclose(new.vectors, old.vectors, atol=1e-6)
    for sense, was in zip(new.senses("bank"), old.senses("bank"), strict=True):
        assert order[sense.topics].tolist() == was.topics
        np.testing.assert_allclose(sense.vector, was.vector, atol=1e-6)


def test_names_have_no_function_word_or_repeated_stem_and_keep_a_negation(tmp_path):
    draw = random.Random(0)
    groups = [
        ["it is not working", "the app is not working", "not working since the update"],
        [
            "i like the transfers",
            "a transfer is in my account",
            "mobile banking is for the transfer",
        ],
    ]
    texts = [" ".join(draw.choices(groups[n % 2], k=2)) for n in range(400)]
    (tmp_path / "reviews.txt").write_text("\n".join(texts))
    (tmp_path / "phrases.txt").write_text("mobile banking\n")
    words = library.VocabSettings(phrases=tmp_path / "phrases.txt")
    library.vocab(tmp_path / "reviews.txt", tmp_path / "vocab.bin", settings=words)
    settings = library.SteSettings(topics=2, dim=8, epochs=3, deterministic=True)
    model = library.train_ste(
        tmp_path / "reviews.txt", vocab=tmp_path / "vocab.bin", settings=settings
    )
    names = [{term.removesuffix("s") for term in t.label.split(", ")} for t in model.topics()]
    assert sorted(names, key=min) == [
        {"account", "mobile banking", "transfer"},
        {"app", "not working", "update"},
    ]
