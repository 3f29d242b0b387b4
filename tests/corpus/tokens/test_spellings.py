import pytest

import jetools
from jetools.corpus.settings import VocabSettings
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.resources import Resources

ARABIC_YEH, PERSIAN_YEH = "\u0639\u0644\u064a", "\u0639\u0644\u06cc"


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("ILIK Ilık ılık İyi iyi", {"ılık": 3, "iyi": 2}),
        ("I met Işık in Iran " + "i " * 200, {"i": 201, "met": 1, "işık": 1, "in": 1, "iran": 1}),
        (f"{ARABIC_YEH} {PERSIAN_YEH} {PERSIAN_YEH}", {PERSIAN_YEH: 3}),
        (f"{ARABIC_YEH} {ARABIC_YEH} {PERSIAN_YEH}", {ARABIC_YEH: 3}),
        ("Thuỷ, thủy quý hoàn khỏe khoẻ", {"thủy": 2, "quý": 1, "hoàn": 1, "khỏe": 2}),
        ("Zoé Chloé", {"zoé": 1, "chloé": 1}),
    ],
)
def test_a_languages_variants_are_one_word_only_in_that_language(text, counts, write, tmp_path):
    jetools.vocab(write("a", text), tmp_path / "v", settings=VocabSettings(1, tokenizer="unicode"))
    vocabulary = load_vocabulary(tmp_path / "v", "auto", Resources())
    assert dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)) == counts
    assert len(vocabulary.encoder().document(text)) == sum(counts.values())
