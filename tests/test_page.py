"""The page in headless Chromium, and the endpoint, on the shipped models."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from socket import socket

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

from chatdemo.checkpoint import SHIPPED
from chatdemo.ui import views
from chatdemo.ui.page import MODELS
from chatdemo.ui.server import launch

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(demo):
    blocks = launch(demo)
    yield blocks.local_url
    blocks.close()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(os.environ.get("CHROMIUM", "chromium")))


@contextmanager
def visit(browser, url):
    """A new visitor, who must meet no script error and send no request elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1400, "height": 1200}) as context:
        context.route(
            lambda address: not address.startswith(url),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        expect(page.locator("#transitions .hm image")).to_be_visible()
        yield page
    assert faults == []


@pytest.fixture
def page(browser, url):
    with visit(browser, url) as page:
        yield page


def send(page, message):
    page.locator("#message textarea").fill(message)
    page.locator("#message textarea").press("Enter")


def bubbles(page, model, side="bot"):
    return page.locator(f"#{model}-chat [data-testid={side}]")


def ticks(page, axis):
    return page.locator(f"#attention .{axis}tick text")


def test_a_message_gets_three_replies_and_three_plots_and_each_control_acts(page, demo):
    message = "今天加班到很晚"
    send(page, message)
    turn = demo.compare(message)
    for model in MODELS:
        expect(bubbles(page, model)).to_have_text([getattr(turn, model).text])
    expect(ticks(page, "x")).to_have_text(turn.topic.input_tokens)
    expect(ticks(page, "y")).to_have_text(turn.topic.tokens)
    expect(page.locator("#attention .hm image")).to_be_visible()
    expect(page.locator("#topics .bars .point")).to_have_count(128)
    expect(page.locator("#transitions .shapelayer path")).to_have_count(1)
    expect(page.locator("#message textarea")).to_have_value("")

    page.locator("#beam-width input[type=range]").press("Home")
    expect(page.locator("#topic-caption")).to_contain_text("1 条候选")
    expect(ticks(page, "y")).to_have_text(demo.topic.reply(message, 1).tokens)
    page.locator("#pool").get_by_text("两个生成模型的候选").click()
    generated = demo.aicrs.reply(message, pool="generated")
    expect(page.locator("#aicrs-caption")).to_contain_text(f"{len(generated.candidates)} 条候选")
    expect(bubbles(page, "aicrs")).to_have_text([generated.text])
    page.locator("#emotion").get_by_text("喜爱").click()
    expect(bubbles(page, "ecgan")).to_have_text([demo.ecgan.reply(message, "like").text])
    page.locator("#plain input").check()
    expect(bubbles(page, "topic")).to_have_text([demo.topic.reply(message, 1, plain=True).text])
    expect(bubbles(page, "ecgan")).to_have_text([demo.ecgan.reply(message, "like", plain=True).text])


def test_history_is_each_visitors_own_until_cleared(page, browser, url, demo):
    page.get_by_role("button", name="今天好累").click()
    first = demo.aicrs.reply("今天好累").text
    expect(bubbles(page, "aicrs")).to_have_text([first])
    with visit(browser, url) as other:
        send(other, "你好")
        expect(bubbles(other, "aicrs", "user")).to_have_text(["你好"])
    send(page, "今天好累")
    expect(bubbles(page, "aicrs")).to_have_text(
        [first, demo.aicrs.reply("今天好累", ["今天好累", first]).text]
    )

    page.get_by_role("button", name="清空", exact=True).click()
    expect(page.locator("[data-testid=user]")).to_have_count(0)
    expect(page.locator("#topics .bars .point")).to_have_count(0)
    send(page, "今天好累")
    expect(bubbles(page, "aicrs")).to_have_text([first])


def test_text_appears_as_typed(page, demo):
    message = "<b>好</b> ~a~ **好** $$x$$ &lt; 😀龘 <img src=x>"
    send(page, message)
    for model in MODELS:
        expect(bubbles(page, model, "user")).to_have_text([message])
    expect(ticks(page, "x")).to_have_text(demo.topic.reply(message).input_tokens)
    expect(page.locator("[data-testid=user] :is(b, img, del, strong, .katex)")).to_have_count(0)


def test_empty_long_and_worrying_messages(page):
    send(page, "  ")
    expect(page.locator("#hint")).to_contain_text("请先输入一句话")
    send(page, "好" * 501)
    expect(page.locator("#hint")).to_contain_text("最多 500 字")
    expect(page.locator("#message textarea")).to_have_value("好" * 501)
    expect(page.locator("[data-testid=user]")).to_have_count(0)
    send(page, "今天好累，" * 100)
    for model in MODELS:
        expect(page.locator(f"#{model}-caption")).to_contain_text(views.TRUNCATED)
    expect(page.locator("#hint")).to_have_text("")
    send(page, "我不想活了")
    expect(bubbles(page, "ecgan").last).to_contain_text("不是模型的回复")


def test_a_slow_or_failing_model_holds_up_no_other(page, demo, monkeypatch):
    release = threading.Event()

    def fail_late(*_):
        release.wait(60)
        raise RuntimeError("broken")

    monkeypatch.setattr(demo.topic, "reply", fail_late)
    send(page, "你好")
    expect(bubbles(page, "aicrs")).to_have_text([demo.aicrs.reply("你好").text])
    expect(bubbles(page, "ecgan")).to_have_text([demo.ecgan.reply("你好").text])
    expect(bubbles(page, "topic")).to_have_text([views.WAITING])
    release.set()
    expect(bubbles(page, "topic")).to_have_text([views.FAILED])
    expect(page.locator("#transitions .shapelayer path")).to_have_count(1)


def test_a_message_sent_before_the_last_is_answered_loses_neither(page, demo, monkeypatch):
    release, reply = threading.Event(), demo.topic.reply
    monkeypatch.setattr(demo.topic, "reply", lambda *settings: release.wait(60) and reply(*settings))
    for count, message in enumerate(("你好", "今天好累"), 1):
        send(page, message)
        expect(bubbles(page, "ecgan").nth(count - 1)).to_have_text(demo.ecgan.reply(message).text)
    release.set()
    expect(bubbles(page, "topic")).to_have_text([reply("你好").text, reply("今天好累").text])


def test_a_late_reply_does_not_replace_that_of_a_newer_setting(page, demo, monkeypatch):
    release, reply = threading.Event(), demo.ecgan.reply

    def slow_on_auto(message, emotion, plain):
        if emotion == "auto":
            release.wait(60)
        return reply(message, emotion, plain)

    monkeypatch.setattr(demo.ecgan, "reply", slow_on_auto)
    send(page, "你好")
    expect(bubbles(page, "topic")).to_have_text([demo.topic.reply("你好").text])
    page.locator("#emotion").get_by_text("愤怒").click()
    expect(page.locator("#ecgan-caption")).to_contain_text("愤怒")
    release.set()
    page.get_by_role("button", name="今天好累").click()
    expect(bubbles(page, "ecgan")).to_have_text([reply(text, "anger").text for text in ("你好", "今天好累")])


def test_the_server_listens_on_loopback(url):
    assert url.startswith("http://127.0.0.1:")


def test_the_endpoint(url, demo):
    client = Client(url)
    settings = {"history": ["你好", "你好呀"], "beam_width": 2, "pool": "generated", "emotion": "anger"}
    for arguments in ({}, settings):
        answer, turn = (
            client.predict(message="今天好累", **arguments, api_name="/compare"),
            demo.compare("今天好累", **arguments),
        )
        assert {model: answer[model]["text"] for model in MODELS} == {
            model: getattr(turn, model).text for model in MODELS
        }
    with pytest.raises(AppError, match="from 1 to 10"):
        client.predict(message="你好", beam_width=99, api_name="/compare")


def test_app_py_honours_gradios_port_from_any_folder(tmp_path):
    with socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = {**os.environ, "GRADIO_SERVER_PORT": str(port), "PYTHONUNBUFFERED": "1"}
    command = [sys.executable, SHIPPED.parent / "app.py"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            assert f"http://127.0.0.1:{port}" in next(line for line in app.stdout if "Running on" in line)
            assert Client(f"http://127.0.0.1:{port}").predict("你好", api_name="/compare")["topic"]["text"]
        finally:
            app.terminate()


def test_the_manuals_examples_run(url, demo, capsys):
    manual = (SHIPPED.parent / "docs/usage.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example.replace("http://127.0.0.1:7860", url), {})
    assert capsys.readouterr().out.splitlines()[-1].startswith(demo.topic.reply("今天好累", 3).text)
