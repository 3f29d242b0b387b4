import tracemalloc

import numpy as np
import pytest

from jetools.vectors.table import MISSING, WordVectors, lookup_bytes


def table_of(words, counts=None):
    return WordVectors(words, np.eye(len(words), 2, dtype=np.float32), "file", counts)


def test_a_phrase_matches_with_spaces_or_underscores():
    table = table_of(["new_york", "New_York", "los angeles", "a b", "a_b"])
    asked = ["new york", "New York", "NEW YORK", "Los_Angeles", "a b", "a_b", "newyork"]
    assert table.find_all(asked).tolist() == [0, 1, 0, 2, 3, 4, MISSING]
    assert table.find_folded(asked).tolist() == [0, 0, 0, 2, 3, 3, MISSING]


def test_another_case_finds_the_most_frequent_spelling_wherever_it_stands():
    assert table_of(["Us", "us", "US"], np.array([1, 9, 5])).find("uS") == 1


@pytest.mark.parametrize("tagged", ["cat_NOUN", "cat|NOUN", "/c/en/cat", "Cat#3"])
def test_a_word_with_a_tag_is_suggested(tagged):
    message = str(table_of(["category_NOUN", "cat_food", tagged]).unknown(["cat"]))
    assert message.endswith(f"Did you mean {tagged!r}?")


def test_the_most_frequent_words_go_by_counts_and_not_by_ids(monkeypatch):
    table = table_of(["cart", "dog", "card"], np.array([1, 5, 9]))
    top = table.most_frequent(2)
    assert (top.words, top.counts.tolist()) == (["dog", "card"], [5, 9])
    assert np.array_equal(top.vectors, table.vectors[1:])
    monkeypatch.setattr("jetools.vectors.table.SUGGESTED_WORDS", 2)
    assert str(table.unknown(["car"])).endswith("Did you mean 'card'?")


def test_min_count_is_blamed_only_for_our_own_models():
    assert "--min-count" in str(table_of(["a"], np.array([5])).unknown(["zebra"]))
    assert str(table_of(["a"]).unknown(["zebra"])).endswith("Its words look like 'a'.")


@pytest.mark.parametrize("name", ["word{}", "Word{}"])
def test_the_planned_memory_covers_the_tables_of_words(name):
    # Just more words than a dict holds before it grows.
    table = table_of([name.format(number) for number in range(43_700)])
    tracemalloc.start()
    table.find("WORD7")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < lookup_bytes(table.words) < 2 * peak


def test_a_phrase_of_an_unspaced_script_is_found_as_it_is_written():
    table = WordVectors(["现代_化"], np.ones((1, 2), np.float32))
    assert table.find("现代化") == 0 and table.find_all(["现代化", "现代"]).tolist() == [0, -1]
