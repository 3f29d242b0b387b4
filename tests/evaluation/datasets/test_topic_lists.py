import pytest

from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.topic_lists import read_topic_list
from jetools.runtime.errors import JetoolsError

TOPICS = [["tax", "1990", "l'état"], ["sea", "c++", "ship"]]
WEIGHTED = ['0.031*"{}" + -0.02*"{}" + 0.001*"{}"'.format(*topic) for topic in TOPICS]


def laid_out(row, *above):
    return [*above, *(row.format(*topic, n=n) for n, topic in enumerate(TOPICS))]


LAYOUTS = {
    "spaces": laid_out("{} {} {}", "# from last week"),
    "commas": laid_out("{},{},{}", "sep=,", ",,,"),
    "mallet": laid_out("{n}\t0,25\t{} {} {} "),
    "json": laid_out('{{"topic": {n}, "words": ["{}", "{}", "{}"]}}'),
}
NOT_PLAIN = {
    "titles": laid_out("Topic #{n}: {}, {}, {}"),
    "numbers": laid_out("{n} {} {} {}"),
    "a row for each word": ["0,tax,0.3", "0,loan,0.2", "1,sea,0.4"],
    "gensim": WEIGHTED,
    "gensim's tuples": [str(pair) for pair in enumerate(WEIGHTED)],
    "gensim's list": [str(list(enumerate(WEIGHTED)))],
    "old gensim": [line.replace('"', "") for line in WEIGHTED],
    "python lists": [str(topic) for topic in TOPICS],
    "python pairs": [str([(word, 0.5) for word in topic]) for topic in TOPICS],
    "weights": laid_out("{} (0.5) {} (0.3) {} (0.1)"),
    "csv": laid_out("{n},{},{},{}", "sep=,", "topic,word1,word2,word3", ",,,"),
    "one cell": laid_out('{n},"{}, {}, {}"', "Topic,Words"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_topics(layout):
    assert read_topic_list(DataFile("f", "f", LAYOUTS[layout])) == TOPICS


@pytest.mark.parametrize("separator", [", ", "\t", ";"])
def test_phrases_stay_whole_between_separators(separator):
    topics = [["bank of england", "interest rate", "loan"], ["sea", "ship"]]
    assert read_topic_list(DataFile("f", "f", list(map(separator.join, topics)))) == topics


def test_numbers_that_do_not_count_the_topics_are_words():
    assert read_topic_list(DataFile("f", "f", ["1914 war", "1,000 km"]))[0] == ["1914", "war"]


def test_a_line_that_breaks_mallets_layout_is_named():
    with pytest.raises(JetoolsError, match="line 1: a number, a weight"):
        read_topic_list(DataFile("f", "f", ["My topics", *LAYOUTS["mallet"]]))


@pytest.mark.parametrize("layout", NOT_PLAIN)
def test_numbers_weights_and_headers_are_not_taken_for_words(layout):
    with pytest.raises(JetoolsError, match="only a topic's words"):
        read_topic_list(DataFile("f", "f", NOT_PLAIN[layout]))
