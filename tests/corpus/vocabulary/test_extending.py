import pytest

from jetools.runtime.errors import UsageError


def pairs(vocabulary):
    return list(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))


def test_old_words_keep_their_ids_and_add_their_counts(count):
    old = count("The cat cat cat dog dog owl owl 7 7", min_count=2, stopwords="en", drop="numbers")
    text = "THE the Dog fox fox fox fox yak yak elk 8 8"
    new = count(text, min_count=2, extend=count.path)
    assert pairs(new) == [("cat", 3), ("dog", 3), ("owl", 2), ("fox", 4), ("yak", 2)]
    assert new.tokenization == old.tokenization
    assert (new.options["extends"], new.options["tokens"]) == (old.digest(), 22)


def test_max_vocab_bounds_the_new_words_only(count, write, messages):
    count("a b c")
    path = count.path
    new = count("c d e e", extend=path, max_vocab=4, stopwords=write("stop", "c"))
    assert pairs(new) == [("a", 1), ("b", 1), ("c", 2), ("e", 2)]
    assert "1 stop word will stay" in messages.text
    with pytest.raises(UsageError, match="Raise --max-vocab"):
        count("d", extend=path, max_vocab=2)


def test_phrases_go_on_and_a_rare_one_can_come_in(count, write):
    glossary = write("terms", "new york\nice cream\n")
    old = count("new york new york ice cream", min_count=2, phrases=glossary)
    assert list(old.tokenization.phrases) == ["new york"]
    new = count("ice cream ice cream New York", min_count=2, extend=count.path)
    assert pairs(new)[:3] == [("new", 3), ("new_york", 3), ("york", 3)]
    assert new.tokenization.tokens("ice cream in new york") == ["ice_cream", "in", "new_york"]


def test_another_tokenizer_is_refused(count, jetools):
    count("a b")
    arguments = "vocab", "corpus", "--extend", count.path, "-o", "new", "--tokenizer", "whitespace"
    assert "counted with --tokenizer words" in jetools(*arguments, status=2).stderr
