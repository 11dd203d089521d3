"""Putting the page and the endpoint on a port."""

import os
from pathlib import Path

import gradio as gr

from chatdemo.bots.demo import Demo
from chatdemo.ui.api import add_api
from chatdemo.ui.page import Page

_FONTS = ["system-ui", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "sans-serif"]


def launch(
    demo: Demo, host: str | None = None, port: int | None = None, open_browser: bool = False
) -> gr.Blocks:
    """Start serving, and return at once. What is None is left to Gradio's environment variables."""
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
    demo.compare("你好")  # loads jieba's dictionary before a visitor has to wait for it
    with gr.Blocks(title="chatdemo") as blocks:
        Page(demo)
        add_api(demo)
    theme = gr.themes.Default(primary_hue="blue", font=_FONTS, font_mono=["ui-monospace", "monospace"])
    blocks.launch(
        server_name=host,
        server_port=port,
        inbrowser=open_browser,
        theme=theme.set(body_text_color_subdued="*neutral_500"),
        css_paths=Path(__file__).with_name("page.css"),
        footer_links=["api"],
        run_history=False,
        max_file_size=0,
        prevent_thread_lock=True,
    )
    return blocks
