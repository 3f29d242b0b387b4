import itertools
import os
import random
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from jetools.corpus.tokens import unspaced
from jetools.corpus.tokens.folding import normalise
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.errors import JetoolsError

UNICODE = Tokenizer("unicode")
DATABASE = Path(os.environ.get("UNICODE_DIR", "/usr/share/unicode"))
needs_database = pytest.mark.skipif(not DATABASE.is_dir(), reason="needs Debian's unicode-data")


def separated(text):
    return bytes(UNICODE.separate(text.encode())).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$1,500,000 C++ U.S. 3.14, a.b.", "1,500,000 c++ u.s 3.14 a.b"),
        ("Don’t stop-gap snake_case 'tis dogs' ___", "don't stop gap snake_case tis dogs"),
        ("İzmir I\u0307zmir ﬁrst ＡＢＣ co\u00adop ΟΔΟΣ", "izmir izmir first abc coop οδος"),
        ("L’école d'Homère qu'il dell'arte jusqu'à", "l école d homère qu il dell arte jusqu à"),
        ("aujourd'hui o'clock y'all c'mon", "aujourd'hui o'clock y'all c'mon"),
        ("(C#), F#. c++11 g++/c++ a+b abc++ c#x", "c# f# c++ 11 g++ c++ a b abc c x"),
        ("#Bike_life @city a#b #1 #été ##x #30days", "#bike_life @city a b 1 #été #x #30days"),
        ("(https://t.co/Ab?x=1&y#z). WWW.a.org/b,", "https://t.co/ab?x=1&y#z www.a.org/b"),
        ('"http://a.org/x_(y)" <ftp://b.c> http:// www.', "http://a.org/x_(y) ftp://b.c http www"),
        ("<Jo.Doe-1+x@my-host.co.uk>. a@b 3@", "jo.doe-1+x@my-host.co.uk a b 3"),
        ("ride🚲🚲 ❤️ 👍🏽 👩‍🔬 🇫🇷🇩🇪 © \ufe0f \u0301", "ride 🚲 🚲 ❤️ 👍🏽 👩‍🔬 🇫🇷 🇩🇪"),
        ('हिन्दी می\u200cروم צה"ל 한국어', 'हिन्दी می\u200cروم צה"ל 한국어'),
        ("Kindle™ 10² 1½ river¹. CO₂ №5 1ª", "kindle 10 1 river co2 no 5 1a"),
        ("Re:refund good.The хорошо.Но Ph.D ASP.NET", "re refund good the хорошо но ph.d asp.net"),
        ("node.js jo.Doe@x.org www.ab.Org", "node.js jo.doe@x.org www.ab.org"),
        ("مُدَرِّسَة مـــدرسة", "مدرسة مدرسة"),
        # A letter of Unicode 14, and an emoji of Unicode 15.
        ("a\u2c2fb \U0001fae8", "a b \U0001fae8"),
    ],
)
def test_tokens(text, expected, build):
    # Again once the characters are known, and with room for the vector code.
    for padded in (text, text, f" {text}{' ' * 70}"):
        assert UNICODE.tokens(padded) == expected.split(" ")


@needs_database
def test_unicodes_own_word_break_test(build):
    def token(segment):
        """The stated additions: no format characters, and nothing before the first letter."""
        text = "".join(c for c in segment if c not in "\u00ad\u2060\u070f")
        text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
        wordlike = [
            c.isalnum() or (c >= "\u231a" and unicodedata.category(c) == "So") for c in text
        ]
        if any(wordlike):
            yield text if text[0] == "_" else text[wordlike.index(True) :]

    lines = (DATABASE / "auxiliary/WordBreakTest.txt").read_text(encoding="utf-8").splitlines()
    cases = [
        line.partition("#")[0].replace("×", " ").split("÷") for line in lines if line[0] == "÷"
    ]
    assert len(cases) > 1800
    for case in (case for case in cases if "003A" not in str(case)):  # a colon joins nothing
        segments = ["".join(chr(int(code, 16)) for code in part.split()) for part in case]
        expected = list(itertools.chain.from_iterable(map(token, segments)))
        assert UNICODE.tokens(f" {''.join(segments)}{' ' * 70}") == expected, case


@pytest.mark.parametrize("rules", ["words", "unicode"])
def test_vector_code_and_table_agree_with_normalising_run_by_run(rules, build):
    """A run by itself skips the vector code, and one with a soft hyphen is normalised in Python."""
    rng, tokenizer = random.Random(3), Tokenizer(rules)
    plain = [*"aAlLsSwe19   .,;:'-\t\x7f!", "www.", "http://", "c++", "qu'"]
    odd = [
        *'_@#+/(’"éÉßΣİﬁ＠ｗ．\u0301\u0323\u0316\u0334\u00a0\u200d\u2010אב😀ªᴬ\u0cc6\u0cd5\u1100\u1161'
    ]
    for _ in range(150):
        alphabet = rng.choice([plain, plain * 9 + odd, plain + odd])
        text = "".join(rng.choices(alphabet, k=200))
        runs = [bytes(tokenizer.separate(f"\u00ad{run}".encode())) for run in text.split(" ")]
        assert bytes(tokenizer.separate(text.encode())) == b" ".join(runs), text


def test_punctuation_ends_a_phrase_but_a_hyphen_or_elision_does_not():
    assert separated("a b, c-d - é-é l'eau (e)") == "a b\t c d \t é é l eau \te\t"


def test_long_runs_of_marks_are_normalised_as_python_would():
    rng = random.Random(4)
    for form in ("NFC", "NFKC"):
        text = "ḝ" + "".join(
            rng.choices("\u0301\u0316\u0344\u0f73\uff9e\u034f", [9, 9, 1, 1, 1, 0.1], k=900)
        )
        assert normalise(form, text) == unicodedata.normalize(form, text)
    # Quadratic sorting would take minutes here.
    for rules in ("words", "unicode"):
        [token, _] = Tokenizer(rules).tokens("a" + "\u0301\u0316" * 100_000 + " b")
        assert token == "á" + "\u0316" * 100_000 + "\u0301" * 99_999


def test_icu_segments_scripts_without_spaces():
    pytest.importorskip("icu4py")
    assert UNICODE.tokens("私は東京の大学で消しゴムを2個、ｺﾝﾋﾟｭｰﾀ") == (
        ["私", "は", "東京", "の", "大学", "で", "消しゴム", "を", "2", "個", "コンピュータ"]
    )
    assert separated("我们喜欢音乐\nฉันทำงาน") == "我们 喜欢 音乐\nฉัน ทำงาน"


def test_without_icu_stray_words_are_left_out_and_whole_texts_refused(monkeypatch, messages):
    monkeypatch.setattr(unspaced, "_has_icu", lambda: False)
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    unspaced._warn_of_strays.cache_clear()
    assert UNICODE.tokens("the largest city of Japan is Tokyo (東京)")[-1] == "tokyo"
    assert "[icu]" in messages.text
    with pytest.raises(JetoolsError, match=r"pip install '\.\[icu\]'"):
        UNICODE.tokens("私は東京の大学で")


@needs_database
@pytest.mark.full
def test_the_table_is_that_of_the_database():
    if "15.0.0" not in (DATABASE / "DerivedAge.txt").read_text(encoding="utf-8")[:40]:
        pytest.skip("needs Unicode 15.0")
    root = Path(__file__).parents[3]
    made = subprocess.check_output([sys.executable, root / ".ci/word_break_table.py", DATABASE])
    assert made == (root / "jetools/corpus/tokens/word_breaks.txt").read_bytes()


@pytest.mark.full
def test_the_table_of_characters_agrees_with_normalising_for_every_code_point():
    codes = [*range(0x21, 0xD800), *range(0xE000, 0x20000)]
    runs = [f"a{chr(c)}\u0316b1{chr(c)}1" for c in codes]
    expected = separated("\n".join(f"\u00ad{run}" for run in runs)).split("\n")
    assert separated("\n".join(runs)).split("\n") == expected
