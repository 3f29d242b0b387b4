import bz2
import html
import json
import sys

import pytest

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import JetoolsError
from jetools.runtime.resources import Resources
from tests.corpus.documents import read_documents

PAGE = """<!-- saved --><!DOCTYPE html><html><head><title> The  tab </title>
<style>p { color: red }</style><script>if (a < b) hide("</p>")</script></head>
<body><h1>Cr&egrave;me</h1>br<b>û</b>l&#233;e<br>for&nbsp;two<ul><li>eggs<li hidden>no<li>su&shy;gar
</ul><!-- no --><noscript>no</noscript><template><p>no</template><div style="DISPLAY:NONE">no<p
hidden>no</div><table><tr><td>1<td>2</table><img alt="no"><svg><title>no</title></svg>&lt;b&gt;"""
SITE = """<siteinfo><namespaces><namespace key="0" /><namespace key="1">Diskussion</namespace>
<namespace key="14">Kategorie</namespace></namespaces></siteinfo>"""
ESCAPED = (
    "&lt;h2&gt;Tea&lt;/h2&gt;5&amp;nbsp;g &lt;templatestyles src=&quot;a.css&quot; /&gt;AT&amp;T "
    "H<sub>2</sub>O<br>__NOTOC__ if a &lt; b and c &gt; d vector&lt;int&gt; x&amp;notes; &#233;"
)
UNESCAPED = "Tea 5 g AT&T H2O if a < b and c > d vector<int> x&notes; é"


def page(title, *revisions, about="<ns>0</ns><id>5</id>"):
    texts = "".join(
        f"<revision><id>77</id><timestamp>200{n}</timestamp><text>{html.escape(text)}</text></revision>"
        for n, text in enumerate(revisions)
    )
    return f"<page><title>{title}</title>{about}{texts}</page>\n"


def dump(*pages):
    return f'<?xml version="1.0"?>\n<mediawiki xmlns="urn:x">{SITE}\n{"".join(pages)}</mediawiki>'


def test_html_gives_its_visible_text(write, documents, messages):
    assert documents(write("a", PAGE)) == [("a", "Crème brûlée for two eggs sugar 1 2 <b>")]
    assert documents(write("a", PAGE), id_field="title")[0][0] == "The tab"
    assert "WARNING" not in messages.text


@pytest.mark.parametrize(
    ("declared", "saved", "text"),
    [
        ("windows-1251", "cp1251", "привет"),
        ("Shift_JIS", "cp932", "日本語"),
        ("windows-1251", "utf-8", "привет"),
        ("windows-1251", "utf-16", "привет"),
        ("utf-8", "cp1252", "café"),
        ("ISO-8859-1", "cp1252", "œuvre"),
        ("gb2312", "gbk", "朱镕基"),
        ("euc-kr", "cp949", "햏"),
        ("shift_jis", "cp932", "髙橋"),
        ("base64", "cp1252", "café"),
    ],
)
def test_the_encoding_of_a_page(declared, saved, text, write, texts):
    assert texts(write("a.htm", f'<meta charset="{declared}">{text}'.encode(saved))) == [text]


def test_a_folder_of_pages_and_an_empty_one(write, documents):
    for number in range(12):
        folder = write(f"site/{number:02}.html", f"<p>a\n<p>{number}" if number else "").parent
    assert documents(folder) == [(f"{n:02}.html", f"a {n}" if n else "") for n in range(12)]


def test_empty_elements_of_xhtml_hide_nothing(write, texts):
    page = '<html><head><title/><script src="a.js"/></head><body><p>a<br/>b</p></body></html>'
    assert texts(write("a.xhtml", page)) == texts(write("b", f"<?xml ?>{page}")) == ["a b"]


def test_a_page_that_nests_too_deeply_keeps_its_text(write, texts, messages):
    assert texts(write("a.html", "<p>a<br>" * 3000)) and "too deeply" not in messages.text
    page = "<script>no</script>" + "<div><font size=2>a&amp;b\n" * 3000
    assert texts(write("a.html", page)) == [" ".join(["a&b"] * 3000)]
    assert "nest too deeply" in messages.text


def test_html_is_removed_from_cells_where_it_is_clear(write, texts):
    cells = [
        "<p>tea&nbsp;and<br />cr<b>è</b>me</p>",
        "&lt;i&gt;a&lt;/i&gt; &amp; b&#10;c",
        "use <div> or vector<int>",
    ]
    clean = ["tea and crème", "a & b c", cells[2]]
    table = write("a.csv", "text\n" + "\n".join(cells))
    assert texts(table) == clean and texts(table, strip_html=False) == cells
    lines = write("a.txt", "\n".join(cells))
    assert texts(lines) == cells and texts(lines, strip_html=True) == [*clean[:2], "use or vector"]


def test_a_terminals_colours_are_no_part_of_words(write, texts):
    assert texts(write("a", "build \x1b[1;31mfailed\x1b[0m")) == ["build failed"]


def test_fasttexts_labels_are_no_words(write, texts):
    path = write("a", "__label__x __label__y good film\n__label__z bad\n")
    assert texts(path) == ["good film", "bad"]
    assert texts(path, input_format="text")[1] == "__label__z bad"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "TY  - JOUR\nTI  - A study\nAB  - It rains.\nPY  - 2020\nER  - \n\n" * 4,
            "fields of records",
        ),
        ("%0 Book\n%T A study\n%A Doe\n%X It rains.\n\n" * 4, "fields of records"),
        ('var posts = [\n  {\n    "text": "a"\n  }\n]', "Remove 'var posts ='"),
    ],
)
def test_records_that_are_no_table_are_not_read_as_prose(content, cause, write, texts):
    with pytest.raises(JetoolsError, match=cause):
        texts(write("a.txt", content))
    assert texts(write("a.txt", content), input_format="text")


def test_joined_pages_get_a_warning(write, texts, messages):
    assert texts(write("a", "<html><p>a</html>\n<html><p>b</html>")) == ["a b"]
    assert "several HTML pages" in messages.text


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''Tea''' is ''[[drink]]s'' of [[China|the east]].", "Tea is drinks of the east."),
        ("a{{box|x={{y|[[z]]}}|{{{1}}}}} b<!-- {{ --> c", "a b c"),
        ('a<ref name="x" /> b<ref name="y">{{cite|t}} <i>no</i></ref> c<math>{{</math>', "a b c"),
        ("a [[File:x|thumb|a [[b]]]][[Bild:x.JPG|no]][[Kategorie:No]][[fr:Non]] b", "a b"),
        ("[[:Category:Tea]], [[Alien: Resurrection]]", "Category:Tea, Alien: Resurrection"),
        ("a\n{| class=x\n|-\n| no || [[no]]\n{|\n|no\n|}\n|}\nb", "a b"),
        ("== Use ==\n* one\n*# two\n; three: four\n----\n__TOC__", "Use one two three four"),
        ("L''''Inde''' et d'''autres''.", "L'Inde et d'autres."),
        ("a <nowiki><!-- [[b]]</nowiki> c", "a <!-- [[b]] c"),
        ("a\n::{| class=x\n| no\nno\n|}\nb", "a b"),
        ("a\n{{start}}\n|-\n! no\n| colspan=2 | no\n|}\nb\n{|\n| no\n{{end}}\nc", "a b c"),
        ("-{zh-cn:软件; zh-tw:軟體;}- -{H|zh-cn:no}- -{原}-", "软件 原"),
        ("* <font color=red>a [[b]]\n" * 3 + "<foo>", "a b a b a b <foo>"),
        ("{{a [[b [[c|d]] e}} f [[g {{h", "f g h"),
        ("[http://x.org/a?b=1 the site] [http://y.org] end", "the site end"),
        ('H<sub>2</sub>O<br/>5&nbsp;g &#x41;&amp;B <span id="x">open', "H2O 5 g A&B open"),
    ],
)
def test_wikitext_becomes_prose(markup, prose, write, texts):
    assert texts(write("a", dump(page("T", markup)))) == [f"T {prose}"]


def test_a_dump_gives_the_last_revision_of_each_article(write, chunking):
    chunking(7, 20)
    content = dump(
        page("Tea", "old", "new"),
        page("Tee", "#WEITERLEITUNG [[Tea]]", about='<ns>0</ns><id>6</id><redirect title="Tea"/>'),
        page("Diskussion:Tea", "no", about="<ns>1</ns><id>7</id>"),
        page("Diskussion:Old", "no", about=""),
        page("Cha", "#redirect [[Tea]]", about=""),
        page("Film: Two", "", about=""),
    )
    path = write("a", bz2.compress(content.encode()))
    blocks = Blocks(path, TextOptions(), Resources(), named=True, fields=["timestamp"])
    found = [(d.name, d.text.split(), d.fields["timestamp"]) for d in blocks.documents()]
    assert found == [("5", [b"Tea", b"new"], "2001"), ("a:9", [b"Film:", b"Two"], "2000")]


@pytest.mark.parametrize(
    "content",
    [
        dump(page("T", "a"))[:-5],
        dump() * 2,
        "<feed/>",
        '<!DOCTYPE x [<!ENTITY a "b">]><mediawiki/>',
    ],
)
def test_a_cut_or_foreign_dump_is_an_error(content, write, texts):
    with pytest.raises(JetoolsError, match="not one whole MediaWiki dump"):
        texts(write("a", content), input_format="mediawiki", skip_unreadable=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.html", "x " * (3 << 20), "longer than the limit"),
        ("a.html", "<br>" * 99_000, "Raise --memory to"),
        ("a.xml", dump(page("T", "x " * (3 << 20))), "longer than the limit"),
        ("a.xml", dump(page("T", "[[a]]" * 99_000)), "Raise --memory to"),
    ],
    ids=["long page", "many tags", "long article", "many links"],
)
def test_a_page_that_does_not_fit_in_memory_is_refused(name, content, message, write):
    with pytest.raises(JetoolsError, match=message):
        next(read_documents(write(name, content), TextOptions(), Resources(memory=128 << 20)))


def test_wikiextractors_escapes_and_tags_are_undone(write, documents, texts):
    path = write("a", f'<doc id="1" url="u" title="Q&amp;A">\n{ESCAPED}\n</doc>\n')
    assert documents(path, id_field="title") == [("Q&A", UNESCAPED)]
    assert texts(write("b", json.dumps({"text": ESCAPED})))[0].startswith("Tea 5 g AT&T H2O")


@pytest.mark.parametrize(
    ("module", "content", "extra"),
    [
        ("selectolax.lexbor", PAGE, "html"),
        ("python_calamine", "PK\3\4" + " " * 26 + "xl/", "excel"),
        ("pyarrow.parquet", "PAR1\x15", "parquet"),
    ],
    ids=["html", "excel", "parquet"],
)
def test_a_missing_extra_is_a_refusal(module, content, extra, write, texts, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(JetoolsError, match=rf"/a: it is .*pip install .*\[{extra}\]"):
        texts(write("a", content), skip_unreadable=True)


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.txt", "<p>one</p>\n<p>two &amp; three</p>\n", "--strip-html"),
        ("a.txt", "[[Tea]] is a [[drink]].{{cite}}\n", "wiki markup"),
        ("a.txt", "A\tB\tC\n" + "1\tsome words\t2020\n" * 5, "seems to be a table"),
        ("a.txt", "['a', 'b']\n[]\n['c']\n", "lists of tokens"),
        ("a.csv", "id,text\n1,\"['a', 'b']\"\n", "lists of tokens"),
        ("a.txt", "<s> a <unk> b </s>\n" * 9, None),
        ("a.txt", '[1] A & B; x < y\n["Yes," he said]\n[sic]\n', None),
        ("a.txt", "plain words " * 900 + "<b>a</b> <b>b</b> <b>c</b>", None),
    ],
    ids=lambda value: f"{value!s:.20}",
)
def test_unparsed_structure_gets_a_warning(name, content, warning, write, texts, messages):
    texts(write(name, content), input_format="text")
    assert "WARNING" not in messages.text
    texts(write(name, content))
    assert warning in messages.text if warning else "WARNING" not in messages.text
