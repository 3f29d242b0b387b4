"""The page in headless Chromium. Needs the `browser` extra, and chromium on the PATH."""

import csv
import json
import shutil

import pytest

import jetools
from jetools.formats.tsv import without_formulas
from tests.report.pages import FORMULA, HOSTILE

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "install Chromium, as with `apt-get install chromium`"
    with sync_playwright() as playwright:
        no_network = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=program, args=[no_network])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a model's report. Any console message, error or request fails the test."""
    path, events = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def visit(model, **options):
        jetools.write_report(model, path, **options)
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert set(events) == {path.as_uri()}


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_search_shows_senses_and_leads_on(visit, folder):
    page = visit(folder / "ste.bin")
    assert texts(page, "nav a") == [
        "Overview",
        "Topics",
        "Words",
        "Ambiguity",
        "Word map",
        "Training",
        "Downloads",
    ]
    for word in ("river", "bank"):
        page.fill("#query", f" {word.upper()} ")
        senses = jetools.load(folder / "ste.bin").senses(word)
        expected = [near for sense in senses for near, _ in sense.neighbors]
        assert texts(page, "#senses .neighbors a") == expected
    page.locator("#senses .neighbors a").first.click()
    assert page.input_value("#query") == expected[0]
    page.fill("#query", "rivet")
    page.keyboard.press("Enter")
    assert "not among the words" in page.inner_text("#word-status")
    assert texts(page, "#word-status a") == ["river"]


def test_markup_in_the_corpus_stays_text(visit, folder):
    named = {"title": HOSTILE[0], "labels": {1: HOSTILE[0]}, "by": "side"}
    page = visit(folder / "ste.bin", corpus=folder / "corpus.jsonl", **named)
    page.fill("#query", HOSTILE[0])
    assert HOSTILE[2] in texts(page, "#by-0 .dots bdi")
    for selector in (
        ".topic-words",
        "blockquote",
        "figcaption",
        "#word-status",
        "#map-plot",
        "h1",
        "#tree",
        "#by-0 h3",
        "#document",
        "#document-legend",
    ):
        assert HOSTILE[0] in "".join(texts(page, selector))
    assert page.evaluate("window.injected") is None
    assert (page.locator("script").count(), page.locator("b").count()) == (2, 0)


def test_the_map_highlights_zooms_and_looks_up(visit, folder):
    page = visit(folder / "ste.bin")
    page.locator("#map-legend button").first.click()
    topic = page.input_value("#map-topic")
    lit = texts(page, "#map-plot circle:not(.faded)")
    assert lit == [title for title in texts(page, "#map-plot circle") if f"topic {topic}:" in title]
    point = page.locator("#map-plot circle").last
    places = [point.get_attribute("cx")]
    for step in ("+", "ArrowLeft", "-"):
        page.press("#map-plot", step)
        places.append(point.get_attribute("cx"))
    assert len(set(places)) == 3 and places[-1] == places[0]
    point.click()
    assert page.input_value("#query") == point.text_content().split()[0]


@pytest.fixture
def findings(visit, folder):
    labels = {0: FORMULA, 1: "Pair", 2: "Pair"}
    corpus = folder / "corpus.jsonl"
    return visit(folder / "ste.bin", corpus=corpus, by=["year", "side"], labels=labels)


def test_the_slider_reranks_and_any_word_finds_its_topics(findings, folder):
    page, model = findings, jetools.load(folder / "ste.bin")
    assert texts(page, "#topic-3 .topic-words bdi") == model.topics()[3].words
    page.fill("#relevance", "0")
    assert texts(page, "#topic-3 .topic-words bdi") != model.topics()[3].words
    page.fill("#relevance", "6")
    listed = set(texts(page, "#topic-cards bdi"))
    word = next(w for w in model.words[::-1] if w not in listed)
    topic = model.ste.word_topics(model.words.index(word)).argmax()
    page.fill("#topic-filter", word)
    page.fill("#query", word)
    name = [FORMULA, "Pair", "Pair", model.topics()[3].label][topic]
    assert texts(page, "#topic-cards h3 bdi")[0] == texts(page, "#word-topics bdi")[0] == name


def test_charts_show_the_commands_numbers(findings, folder):
    page = findings
    rows = jetools.trends(folder / "ste.bin", folder / "corpus.jsonl", by="year")
    first = next(row for row in rows if row.topic == 0)
    card = page.locator("#by-0 .trend", has_text=FORMULA)
    card.locator("svg").hover(position={"x": 40, "y": 40})
    assert card.locator(".about").text_content() == (
        f"2000: {first.share:.1%} ({first.low:.1%} to {first.high:.1%}), 40 documents"
    )
    assert page.locator("#by-0 .band").count() == 3 + 1  # the unassigned text too
    assert page.locator("#by-1 .whisker").count() == 4 * 2
    page.fill("#query", "bank")
    assert texts(page, "#word-periods th[scope=row]") == [str(y) for y in range(2000, 2005)]
    page.select_option("#document-colour", "side")
    page.locator("#document-legend button").first.click()
    assert page.locator("#document-plot circle:not(.faded)").count() == 200


def test_downloads_are_safe_in_spreadsheets_and_feed_back_as_labels(findings, folder, tmp_path):
    page, tables = findings, {}
    for button in page.locator("#download-list button").all():
        with page.expect_download() as download:
            button.click()
        path = tmp_path / download.value.suggested_filename
        download.value.save_as(path)
        with open(path, encoding="utf-8-sig", newline="") as file:
            tables[path.name] = rows = list(csv.reader(file))
        assert len(set(map(len, rows))) == 1 and len(rows) > 3
        assert not any(cell.startswith("=") for row in rows for cell in row)
    assert len(tables) == 7
    assert tables["documents.csv"][1][:3] == [f"0{HOSTILE[0]}", "2000", f"'{FORMULA}"]
    again = jetools.topics(folder / "ste.bin", labels=tmp_path / "labels.csv")
    assert [topic.members for topic in again] == [[0], [1, 2], [3]]


def test_the_page_says_what_it_quotes_and_shows_a_documents_text(visit, folder):
    corpus = folder / "corpus.jsonl"
    page = visit(folder / "ste.bin", corpus=corpus)
    assert "12 typical passages" in page.inner_text("#scope")
    assert "first lines of 400 documents" in page.inner_text("#scope")
    page.locator("#document-plot circle").last.dispatch_event("pointerenter")
    last = json.loads(corpus.read_text().splitlines()[-1])
    assert last["text"].startswith(page.text_content("#document blockquote").removesuffix(" …"))
    assert not page.is_visible("#map-plot")
    page.click("nav >> text=Word map")
    page.wait_for_selector("#map-plot text")
    page = visit(folder / "ste.bin", corpus=corpus, quotes=False)
    assert "quotes no passage" in page.inner_text("#scope")
    assert page.locator("blockquote, figcaption").count() == 0


def test_downloads_guard_the_same_cells_as_the_commands(visit, folder, tmp_path):
    cells = ["=1+1", "-2+3", "+A1", "@A1", "@user", "-1.5", "--", "'=1", " =1", "a=1", "\uff1d1"]
    corpus = tmp_path / "cells.jsonl"
    corpus.write_text("".join(json.dumps({"id": cell, "text": "bank"}) + "\n" for cell in cells))
    page = visit(folder / "ste.bin", corpus=corpus)
    with page.expect_download() as download:
        page.click("#download-list >> text=documents.csv")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        names = [row[0] for row in csv.reader(file)][1:]
    assert names == without_formulas(
        [row.document for row in jetools.infer(folder / "ste.bin", corpus)]
    )
    assert names[:2] == ["'=1+1", "'-2+3"]


def test_findings_fit_a_narrow_screen(findings):
    findings.set_viewport_size({"width": 320, "height": 600})
    assert findings.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.parametrize("topics", [1, 500])
def test_any_number_of_topics(visit, train, topics):
    page = visit(train(topics=topics, min_sense_count=1))
    while page.is_visible("#topic-more"):
        page.click("#topic-more")
    assert page.locator("#topic-cards article").count() == topics
    assert page.is_visible("#ambiguous") == (topics > 1)
    if topics > 1:
        page.fill("#topic-filter", "499")
        assert page.locator("#topic-cards article").count() == 1


@pytest.mark.parametrize("model", ["ste.bin", "wemap.bin"])
def test_a_narrow_dark_screen(visit, folder, model):
    page = visit(folder / model)
    assert page.is_visible("#variance-plot") == (model == "wemap.bin")
    page.click("nav >> text=Training")
    page.wait_for_selector("#loss-plot circle")
    assert page.locator("#loss-plot circle").count() == len(jetools.info(folder / model)["losses"])
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate(background) != light
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_wemaps_senses_have_no_topics(visit, folder):
    words = folder / "vocab.bin"
    page = visit(jetools.train_wemap(folder / "corpus.jsonl", vocab=words, dim=24, senses=True))
    assert texts(page, "#ambiguous h3 a")[0] == page.input_value("#query") == "bank"
    assert page.locator("#senses article").count() == 2
    assert page.locator(".dot").count() == 0


def test_a_filter_is_named_and_narrows_the_map(visit, folder):
    page = visit(folder / "ste.bin", corpus=folder / "corpus.jsonl", where="year=2003")
    assert "only the documents with year=2003" in page.inner_text("#scope")
    assert page.locator("#document-plot circle").count() == 40


def test_another_tools_vectors(visit, table_model):
    assert texts(visit(table_model({"only": [1.0]})), "nav a") == ["Words", "Word map"]
