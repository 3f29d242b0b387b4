import dataclasses

import pytest

import jetools
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.ste.training.seeds import read_seed_topics
from tests.ste import planted
from tests.ste.conftest import SMALL


@pytest.fixture
def seeded(folder, tmp_path):
    def run(text, **changes):
        (tmp_path / "seeds").write_text(text)
        jetools.train_ste(
            folder / "train.txt",
            tmp_path / "model",
            vocab=folder / "vocab.bin",
            settings=dataclasses.replace(SMALL, **changes),
            seed_topics=tmp_path / "seeds",
        )
        return jetools.topics(tmp_path / "model", top=8)

    return run


@pytest.mark.parametrize("seed", range(3))
def test_seeded_topics_come_out_under_their_names_and_the_others_are_free(seeded, seed):
    topics = seeded("third thing: t3w0, t3w5\nmoney: loan, vault\n", seed=seed)
    assert [topic.label for topic in topics[:2]] == ["third thing", "money"]
    found = [planted.planted_topic(topic.words) for topic in topics]
    assert found[:2] == [3, 1] and sorted(found[2:]) == [0, 2]


@pytest.mark.parametrize(
    "line",
    [
        "cash: loan vault",
        "cash\tloan, vault, gone",
        '"cash: loan, vault",,',
        "cash\tloan\tvault",
        "cash,loan,vault,,",
        "cash loan vault gone",
        "topic;words\ncash;loan, vault",
        "topic,word\ncash,loan\ncash,vault",
        "topic,words\ncash,loan,vault",
        'My seeds\n\nWords,Topic,Remarks\n"loan, vault",cash,river',
        "Topic\tWord 1\tWord 2\ncash\tloan\tvault",
        '{"name": "cash", "words": ["loan", "vault"]}',
        "cash: Loan\tVAULT\n,,",
        "topic,words\ncash,loan\xa0vault",
    ],
)
def test_every_layout_gives_the_same_seeds(folder, tmp_path, line):
    (tmp_path / "seeds").write_text(f"\ufeff{line}\r\n", "utf-8")
    vocabulary = load_vocabulary(folder / "vocab.bin")
    [topic] = read_seed_topics(tmp_path / "seeds", vocabulary)
    assert (topic.name, {vocabulary.words[w] for w in topic.words}) == ("cash", {"loan", "vault"})


@pytest.mark.parametrize(
    ("text", "changes", "cause"),
    [
        ("water,money\nriver,loan\n", {}, "in rows or in columns"),
        ("a: gone\n", {}, "no word of the vocabulary"),
        ("a: loan\na: river\n", {}, "two topics are named"),
        ("a: loan\nb: river\nc: t2w0\n", {"topics": 2}, "names 3 topics"),
        ("a: loan\n", {"init": "random"}, "Drop --init random"),
    ],
)
def test_seeds_that_cannot_work_are_refused(seeded, text, changes, cause):
    with pytest.raises(jetools.JetoolsError, match=cause):
        seeded(text, **changes)
