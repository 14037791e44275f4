"""The demo, as the command and as a Space serve it, in headless Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from ports import free_port
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import charword
from charword.model_cards.examples import invented_inputs
from charword.serving.page import MAX_CHARACTERS, build_page

MARKUP = "<img src=x onerror=alert(1)><i>${7*7}{{7*7}}</i>"
SHOWN_TEXT = """const shown = document.querySelector("#result p")?.cloneNode(true);
shown?.querySelectorAll("small").forEach(label => label.remove());
return shown?.textContent"""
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


def result_after_typing(browser, address, text):
    browser.get(address)
    wait = WebDriverWait(browser, 60)
    wait.until(lambda page: page.find_elements(By.CSS_SELECTOR, "#result p"))
    box = browser.find_element(By.TAG_NAME, "textarea")
    box.clear()
    box.send_keys(text)
    wait.until(lambda page: page.execute_script(SHOWN_TEXT) == text)
    return browser.find_element(By.ID, "result")


def test_the_command_shows_entities_scores_and_words_and_markup_stays_text(browser, word_aligned_crf):
    with served("-m", "charword", "demo", "--model", word_aligned_crf) as address:
        result = result_after_typing(browser, address, f"王芳在北京大学读书。{MARKUP}")
        first = charword.load(word_aligned_crf)(f"王芳在北京大学读书。{MARKUP}")[0]
        assert result.find_element(By.TAG_NAME, "mark").text == f"王芳PER {first['score']:.2f}"
        assert [name.text for name in result.find_elements(By.TAG_NAME, "th")] == ["jieba", "icu", "news"]
        assert not result.find_elements(By.CSS_SELECTOR, "img, i")


def test_a_space_is_private_and_serves_the_same_page_without_charword(browser, hub, command, char_tagger, tmp_path):
    environment = hub.environment(tmp_path / "home")
    push = [sys.executable, "-m", "charword", "push", char_tagger, "me/ner", "--space"]
    subprocess.run(push, env=environment, check=True)
    assert hub.private == {"me/ner": True, "spaces/me/ner": True}
    assert b"sdk: gradio" in hub.files["spaces/me/ner"]["README.md"]
    hub.download("spaces/me/ner", tmp_path)
    program = "import runpy, sys; sys.modules['charword'] = None; runpy.run_path('app.py')"
    with served("-c", program, env=environment, cwd=tmp_path) as address:
        result = result_after_typing(browser, address, f"Anna left. {MARKUP}")
        assert result.find_element(By.TAG_NAME, "mark").text.startswith("AnnaPER")


@pytest.mark.parametrize("model", ["classifier", "answerer"])
def test_the_page_also_classifies_and_answers(model, request):
    pipeline = charword.load(request.getfixturevalue(model))
    (example,) = invented_inputs(pipeline)
    (respond,) = (each.fn for each in build_page(pipeline, "title", [example]).fns.values())
    if model == "classifier":
        expected = pipeline(example)[0]["label"]
    else:
        expected = pipeline(question=example[0], context=example[1])["answer"]
    assert f"<tr><th>{expected}</th>" in respond(*example)
    with pytest.raises(Exception, match="up to 20,000"):
        respond(*["字" * (MAX_CHARACTERS + 1)] * len(example))


def test_a_language_model_has_no_page(command, lm):
    status, _, message = command("demo", "--model", lm)
    assert status == 2 and "no page" in message
