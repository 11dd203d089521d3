"""The page: a header and four tabs."""

import uuid
from functools import partial

import gradio as gr

from chatdemo.arena.votes import Votes
from chatdemo.bots.demo import Demo
from chatdemo.ui.arena import ArenaTab
from chatdemo.ui.batch import BatchTab
from chatdemo.ui.chat import ChatTab
from chatdemo.ui.frame import Frame, Updates, Visit
from chatdemo.ui.report import ReportTab


def add_page(blocks: gr.Blocks, demo: Demo, votes: Votes) -> None:
    frame = Frame(demo)
    with gr.Row(elem_id="header"):
        frame.add(gr.Markdown, {"value": "page.title"}, elem_id="title")
        frame.language.render()
        theme = frame.button("page.theme", elem_id="theme")

    tabs: dict[str, gr.Tab] = {}
    # A tab draws only while it is in view: a hidden plot costs time, and cannot measure its width.
    redraw = {name: gr.State("") for name in ("chat", "arena", "batch", "report")}

    def tab(name: str) -> gr.Tab:
        return tabs.setdefault(
            name, frame.add(gr.Tab, {"label": f"page.{name}"}, id=name, render_children=True)
        )

    def show(name: str | None, visit: Visit) -> Updates:
        visit.visitor.tab = name or visit.visitor.tab
        return {redraw[visit.visitor.tab]: uuid.uuid4().hex}

    with gr.Tabs(elem_id="tabs"):
        with tab("chat"):
            chat = ChatTab(frame, redraw["chat"].change)
        with tab("arena"):
            ArenaTab(frame, votes, redraw["arena"].change)
        with tab("batch"):
            BatchTab(frame, chat.controls)
        with tab("report"):
            ReportTab(frame, redraw["report"].change)
    frame.note("page.footer")

    for name, shown in tabs.items():
        frame.on([shown.select], partial(show, name), [], [redraw[name]])
    frame.follow_language(blocks, partial(show, None), list(redraw.values()))
    theme.click(None, js="() => switchTheme()")
