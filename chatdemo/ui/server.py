"""Putting the page and the endpoint on a port."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
import torch

from chatdemo.arena.votes import Votes
from chatdemo.bots.demo import Demo
from chatdemo.corpus.formats.document import MAX_UPLOAD_BYTES
from chatdemo.devices import SERVING_HEAP, keep_freed_memory
from chatdemo.places import votes_path
from chatdemo.ui.api import MAX_WAITING, add_api
from chatdemo.ui.page import add_page

_FONTS = ["system-ui", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "sans-serif"]
_SWEEP_SECONDS, _FILE_SECONDS = 300, 3600  # uploads and downloads are deleted after an hour
_QUEUE = 256  # the page's events; past it, Gradio tells a visitor that the app is busy
_THREADS = MAX_WAITING + 40  # Gradio counts a waiting API call as a thread
_GRADIO_SESSIONS = 50  # each is a copy of the page's settings, and none holds a visitor's state


def serve(demo: Demo, **options: Any) -> None:
    """Give this process over to the page."""
    torch.set_num_threads(1)  # the cores go to different models and visitors, whose thread pools would fight
    keep_freed_memory(SERVING_HEAP)
    launch(demo, **options).block_thread()


def launch(
    demo: Demo,
    host: str | None = None,
    port: int | None = None,
    open_browser: bool = False,
    votes: Path | None = None,
    endpoints: Sequence[Callable[..., Any]] = (),
) -> gr.Blocks:
    """Start serving, and return at once. What is None is left to the environment variables."""
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
    # Else Gradio summarises its last 10,000 events with pandas after every one, for a page that is off.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(sys.maxsize))
    os.environ.setdefault("GRADIO_ANALYTICS_MAX_EVENTS", "100")
    votes = (votes or votes_path()).resolve()
    demo.compare("你好")  # loads jieba's dictionary before a visitor has to wait for it
    with gr.Blocks(title="chatdemo", delete_cache=(_SWEEP_SECONDS, _FILE_SECONDS)) as blocks:
        add_page(blocks, demo, Votes(votes))
        add_api(demo)
        for endpoint in endpoints:
            gr.api(endpoint)
    blocks.queue(max_size=_QUEUE)
    theme = gr.themes.Default(primary_hue="blue", font=_FONTS, font_mono=["ui-monospace", "monospace"])
    blocks.launch(
        server_name=host,
        server_port=port,
        inbrowser=open_browser,
        theme=theme.set(body_text_color_subdued="*neutral_500"),
        css_paths=Path(__file__).with_name("page.css"),
        head=f"<script>{Path(__file__).with_name('page.js').read_text(encoding='utf-8')}</script>",
        footer_links=["api"],
        run_history=False,
        max_file_size=MAX_UPLOAD_BYTES,
        blocked_paths=[str(votes), f"{votes}-journal"],
        state_session_capacity=_GRADIO_SESSIONS,
        enable_monitoring=False,
        ssr_mode=False,
        max_threads=_THREADS,
        prevent_thread_lock=True,
    )
    return blocks
