"""The demo, as the command and as a Space serve it, and the HTML view, in headless Chromium."""

import io
import json
import math
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

import pandas
import pytest
from loopback_hub import LoopbackHub
from PIL import Image
from ports import free_port
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import charword
from charword.model_cards.examples import invented_inputs
from charword.pipelines.highlighting import Entities
from charword.serving.page import MAX_CHARACTERS, build_page, serve

MARKUP = "<img src=x onerror=alert(1)><i>${7*7}{{7*7}}</i>"
FORMULAS = {"=1+1": "@TYPE", "+SUM(A1)": "<i>", '-2,"x"': "@TYPE", "＝cmd": "<i>"}
ARTICLE = f"""Northwind Traders opens an office in Lisbon

The Norwegian shipping firm will hire people in Portugal and in New
York, its chief executive Anna Lund said on Monday, and it will then
close the office that it has had in Oslo for more than twenty years.

See https://example.org/{"abcdefghij" * 30} {MARKUP}"""
WIDE, PHONE = 1200, 360
SHOWN_TEXT = """const shown = document.querySelector("#result p")?.cloneNode(true);
shown?.querySelectorAll("small").forEach(label => label.remove());
return shown?.textContent"""
# The left and top of each character of the text, apart from the labels.
PLACES = """const walker = document.createTreeWalker(arguments[0], NodeFilter.SHOW_TEXT), places = [];
for (const range = new Range(); walker.nextNode(); ) {
    const node = walker.currentNode;
    for (let at = 0; at < node.length && !node.parentNode.matches("small"); at++) {
        range.setStart(node, at), range.setEnd(node, at + 1);
        places.push(range.getBoundingClientRect());
    }
}
return places"""
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *["no-sandbox"] * is_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@contextmanager
def served(*arguments, **options):
    """The address of a Gradio program, which takes its port from the environment."""
    port = free_port()
    environment = {**options.pop("env", os.environ), "GRADIO_SERVER_PORT": str(port)}
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


class Site(NamedTuple):
    address: str
    tagger: Any
    model_name: str


@contextmanager
def space(model, folder):
    """What `push` uploads, run without charword."""
    with LoopbackHub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            environment = hub.environment(folder / "home")
            push = [sys.executable, "-m", "charword", "push", model, "me/ner", "--space"]
            subprocess.run(push, env=environment, check=True)
            assert hub.private == {"me/ner": True, "spaces/me/ner": True}
            assert b"sdk: gradio" in hub.files["spaces/me/ner"]["README.md"]
            hub.download("spaces/me/ner", folder)
            program = "import runpy, sys; sys.modules['charword'] = None; runpy.run_path('app.py')"
            with served("-c", program, env=environment, cwd=folder) as address:
                yield address
        finally:
            hub.shutdown()


@pytest.fixture(scope="module", params=["command", "space"])
def site(request, browser, tmp_path_factory):
    if request.param == "command":
        with served("-m", "charword", "demo") as address:
            yield Site(address, charword.load(), "en in its English")
    else:
        with space("en", tmp_path_factory.mktemp("space")) as address:
            yield Site(address, charword.load("en"), "me/ner")


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def wait(browser, condition):
    return WebDriverWait(browser, 60, poll_frequency=0.05).until(lambda _: condition())


def set_screen(browser, width, theme="light"):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width == PHONE}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    scheme = {"name": "prefers-color-scheme", "value": theme}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})


def visit(browser, address, width=WIDE):
    """Loading the page is slow, so tests share it."""
    set_screen(browser, width)
    if not browser.current_url.startswith(address):
        browser.get(address)
        wait(browser, lambda: find(browser, "#result p"))


def paste(browser, text):
    (box,) = find(browser, "textarea")
    box.send_keys(Keys.CONTROL, "a")
    browser.execute_cdp_cmd("Input.insertText", {"text": text})
    return box


def show(browser, text):
    paste(browser, text)
    wait(browser, lambda: browser.execute_script(SHOWN_TEXT) == text)


def press(browser, label):
    (button,) = (button for button in find(browser, "#result button") if button.text == label)
    button.click()


def downloaded(browser, kind, folder):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
    press(browser, f"Download {kind}")
    file = folder / f"entities.{kind.lower()}"
    wait(browser, lambda: file.exists() and file.stat().st_size)
    return file


def copied(browser):
    """As a table, from what the clipboard pastes."""
    press(browser, "Copy")
    (box,) = find(browser, "textarea")
    before = box.get_property("value")
    box.send_keys(Keys.CONTROL, "a", "v")
    wait(browser, lambda: box.get_property("value") != before)
    return pandas.read_csv(io.StringIO(box.get_property("value")), sep="\t")


def colours(browser, selector):
    """The pairs of a type and a colour that the marks, or the items of a legend, have."""
    script = """return [...document.querySelectorAll(arguments[0])].map(
        each => [each.lastChild.textContent.replace("\\u2060", ""), getComputedStyle(each).backgroundColor])"""
    return set(map(tuple, browser.execute_script(script, selector)))


def pixels(element):
    return Image.open(io.BytesIO(element.screenshot_as_png)).convert("RGB")


def contrast(*pair):
    """As WCAG defines it."""

    def luminance(colour):
        linear = (value / 3294.6 if value <= 10 else ((value / 255 + 0.055) / 1.055) ** 2.4 for value in colour)
        return math.sumprod(linear, (0.2126, 0.7152, 0.0722)) + 0.05

    return max(map(luminance, pair)) / min(map(luminance, pair))


def assert_readable(browser, paragraph, text, width):
    """Each line begins at the margin, below the one before, and nothing sticks out of the screen."""
    places = browser.execute_script(PLACES, paragraph)
    assert len(places) == len(text) and max(place["right"] for place in places) <= width
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    for at in (at for at in range(1, len(text)) if text[at - 1] == "\n" and text[at] != "\n"):
        assert places[at]["left"] - paragraph.rect["x"] < 6 and places[at]["top"] >= places[at - 1]["bottom"]


def test_the_page_says_what_it_does_with_which_model_and_types(browser, site):
    visit(browser, site.address)
    (heading,), (legend,) = find(browser, "#heading p"), find(browser, "#legend")
    assert "find" in heading.text and site.model_name in heading.text
    assert all(line in legend.text for line in ("PER a person", "LOC a place", "ORG an organisation", "MISC another"))
    find(browser, "button.gallery-item")[1].click()
    wait(browser, lambda: browser.execute_script(SHOWN_TEXT) == invented_inputs(site.tagger)[1][0])


@pytest.mark.parametrize("width", [WIDE, PHONE])
def test_an_article_stays_readable(browser, site, width):
    visit(browser, site.address, width)
    show(browser, ARTICLE)
    assert "New\nYork" in [entity["word"] for entity in site.tagger(ARTICLE)]
    assert_readable(browser, *find(browser, "#result p"), ARTICLE, width)
    assert not find(browser, "#result :is(img, i)")
    anna = next(mark for mark in find(browser, "mark") if mark.text.startswith("Anna Lund"))
    assert anna.find_element(By.TAG_NAME, "small").rect["width"] < anna.rect["width"] / 3


def test_each_type_keeps_the_colour_of_the_legend(browser, site):
    visit(browser, site.address)
    legend = colours(browser, "#legend b")
    assert len({colour for _, colour in legend}) == len(legend) == 4
    show(browser, ARTICLE)
    assert colours(browser, "mark") == legend
    show(browser, "She met Anna Lund.")
    assert colours(browser, "mark") == {("PER", dict(legend)["PER"])}


def test_a_text_over_the_limit_stays_whole_and_gets_a_message(browser, site):
    visit(browser, site.address)
    text = ("." * 999 + "\n") * 19 + "She flew to Oslo".rjust(1000)
    assert len(text) == MAX_CHARACTERS
    show(browser, text)
    assert find(browser, "mark")[-1].text.startswith("Oslo")
    box = paste(browser, f"{text}.")
    (message,) = wait(browser, lambda: find(browser, "#result [role=alert]"))
    assert "20,001" in message.text and "20,000" in message.text
    assert box.get_property("value") == f"{text}." and not find(browser, "mark, #result button")


def test_entities_are_downloaded_and_copied(browser, site, tmp_path):
    visit(browser, site.address)
    show(browser, text := f"Zoë Lund 🎉 left.\n\n{ARTICLE}")
    expected = [{**entity, "score": pytest.approx(entity["score"], abs=1e-3)} for entity in site.tagger(text)]
    assert json.loads(downloaded(browser, "JSON", tmp_path).read_bytes()) == {"text": text, "entities": expected}
    assert pandas.read_csv(downloaded(browser, "CSV", tmp_path)).to_dict("records") == expected
    on_one_line = [{**entity, "word": entity["word"].replace("\n", " ")} for entity in expected]
    assert copied(browser).to_dict("records") == on_one_line


def test_a_lost_connection_keeps_the_text(browser, site):
    visit(browser, site.address)
    show(browser, "She met Anna Lund.")
    browser.set_network_conditions(offline=True, latency=0, throughput=-1)
    try:
        paste(browser, "Typed in Oslo")
        wait(browser, lambda: "Connection to the server was lost" in browser.page_source)
        box = paste(browser, text := "Typed in Oslo, and then in Paris.")
        assert box.get_property("value") == text
    finally:
        browser.delete_network_conditions()
    wait(browser, lambda: browser.execute_script(SHOWN_TEXT) == text)
    browser.refresh()
    wait(browser, lambda: browser.execute_script(SHOWN_TEXT) == text)


def test_words_are_shown_and_no_text_becomes_markup_or_a_formula(browser, word_aligned_crf, tmp_path):
    tagger = charword.load(word_aligned_crf, terms=FORMULAS)
    page = build_page(tagger, MARKUP, invented_inputs(tagger))
    try:
        visit(browser, serve(page, server_name="127.0.0.1", server_port=free_port(), prevent_thread_lock=True)[1])
        show(browser, text := "\n".join(["王芳在北京大学读书。", *FORMULAS, MARKUP]))
        assert find(browser, "mark")[0].get_attribute("title") == f"PER {tagger(text)[0]['score']:.2f}"
        assert [name.text for name in find(browser, ".segmenter td:first-child")] == ["jieba", "icu", "news"]
        assert find(browser, "h1")[0].text == MARKUP and not find(
            browser, ":is(#heading, #legend, #result) :is(img, i)"
        )
        assert colours(browser, "mark") <= colours(browser, "#legend b")
        for table in (pandas.read_csv(downloaded(browser, "CSV", tmp_path)), copied(browser)):
            types = dict(zip(table["word"], table["entity_group"], strict=True))
            assert [types[f"'{word}"] for word in FORMULAS] == ["'@TYPE", "<i>"] * 2
    finally:
        page.close()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_html_view_has_a_legend_fits_a_phone_and_suits_the_theme(browser, theme, command, tmp_path):
    assert command("tag", "She met Anna Lund.", ARTICLE, "--output", tmp_path / "view.html")[0] == 0
    set_screen(browser, PHONE, theme)
    browser.get((tmp_path / "view.html").as_uri())
    (legend,), (_, article) = find(browser, "ul"), find(browser, "p")
    assert "PER a person" in legend.text and colours(browser, "mark") == colours(browser, "li b")
    assert_readable(browser, article, ARTICLE, PHONE)
    assert (sum(pixels(article).getpixel((0, 0))) < 128) == (theme == "dark")
    for chip in find(browser, "li b"):
        counts = pixels(chip).getcolors(1 << 16)
        assert max(contrast(max(counts)[1], colour) for _, colour in counts) >= 7


@pytest.mark.parametrize("count", [3, 8, 10, 18])
def test_many_types_have_distinct_colours(browser, count, tmp_path):
    types = tuple(f"T{number}" for number in range(count))
    (tmp_path / "legend.html").write_text(Entities(types=types).legend_html())
    set_screen(browser, WIDE)
    browser.get((tmp_path / "legend.html").as_uri())
    screen = Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")
    boxes = [chip.rect for chip in find(browser, "b")]
    underlines = [screen.getpixel((box["x"] + box["width"] / 2, box["y"] + box["height"] - 1.5)) for box in boxes]
    assert len(underlines) == count and min(math.dist(*pair) for pair in combinations(underlines, 2)) > 50


def test_a_port_in_use_gives_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, message = command("demo", "--port", port := taken.getsockname()[1])
    assert (status, message) == (2, f"charword: error: Port {port} is in use. Choose another with --port.\n")
    status, _, message = command("demo", "--port", 70_000)
    assert status == 2 and "--port" in message


@pytest.mark.parametrize("model", ["classifier", "answerer"])
def test_the_page_also_classifies_and_answers(model, request):
    pipeline = charword.load(request.getfixturevalue(model))
    (example,) = invented_inputs(pipeline)
    (respond,) = (each.fn for each in build_page(pipeline, "title", [example]).fns.values() if each.fn)
    if model == "classifier":
        expected = pipeline(example)[0]["label"]
    else:
        expected = pipeline(question=example[0], context=example[1])["answer"]
    assert f"<tr><td>{expected}</td>" in respond(*example)
    assert "up to 20,000" in respond(*["字" * (MAX_CHARACTERS + 1)] * len(example))


def test_a_language_model_has_no_page(command, lm):
    status, _, message = command("demo", "--model", lm)
    assert status == 2 and "no page" in message
