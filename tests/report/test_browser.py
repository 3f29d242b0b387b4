"""The page in headless Chromium. Needs the `browser` extra, and chromium on the PATH."""

import shutil

import pytest

import jetools
from tests.report.pages import HOSTILE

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
def visit(browser, tmp_path, without_tsne):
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
    assert events == [path.as_uri()]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_search_shows_senses_and_leads_on(visit, folder):
    page = visit(folder / "ste.bin")
    assert texts(page, "nav a") == ["Topics", "Words", "Ambiguity", "Map", "Training"]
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
    page = visit(folder / "ste.bin", corpus=folder / "corpus.jsonl")
    page.fill("#query", HOSTILE[0])
    for selector in (".topic-words", "blockquote", "figcaption", "#word-status", "#map-plot"):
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
    assert page.locator("#loss-plot circle").count() == len(jetools.info(folder / model)["losses"])
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate(background) != light
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_another_tools_vectors(visit, table_model):
    assert texts(visit(table_model({"only": [1.0]})), "nav a") == ["Words", "Map"]
