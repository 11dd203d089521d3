"""The panels under the chat, which show why each model answered as it did."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import gradio as gr

from chatdemo.ui.controls import Controls
from chatdemo.ui.frame import Frame, Updates, Visit, name_in_view
from chatdemo.ui.why.aicrs import AicrsPanel
from chatdemo.ui.why.ecgan import EcganPanel
from chatdemo.ui.why.overview import Overview
from chatdemo.ui.why.topic import TopicPanel

_PANELS: dict[str, type[Overview | TopicPanel | AicrsPanel | EcganPanel]] = {
    "overview": Overview,
    "topic": TopicPanel,
    "aicrs": AicrsPanel,
    "ecgan": EcganPanel,
}


def add_panels(frame: Frame, controls: Controls, changes: Sequence[Any]) -> None:
    """Only the panel in view is drawn: a hidden plot costs time, and cannot measure its width."""
    tabs, panels = {}, {}
    with gr.Tabs(elem_id="why"):
        for name, panel in _PANELS.items():
            with frame.add(gr.Tab, {"label": f"models.{name}"}, id=name, render_children=True) as tabs[name]:
                if name == "aicrs":
                    controls.add_pool_size()
                panels[name] = panel(frame)

    def draw(visit: Visit, name: str) -> Updates:
        with frame.demo.exclusive:
            return panels[name].draw(visit)

    in_view, switches = name_in_view(tabs)
    frame.on(changes, draw, [in_view], [part for panel in panels.values() for part in panel.outputs])
    for name, switch in zip(panels, switches, strict=True):
        frame.on([switch], partial(draw, name=name), [], panels[name].outputs)
