"""Arrays and labels in, Plotly figures out. They read on light and dark pages alike."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

_HEIGHT = 340
_INK = "#7c8594"
_ACCENT = "#3b82f6"
_MARK = "#f59e0b"
_SCALE = [[0, "#eff6ff"], [0.5, "#60a5fa"], [1, "#1e3a8a"]]


def _figure(*traces: Any, x_title: str = "", y_title: str = "") -> go.Figure:
    axis = {"automargin": True, "fixedrange": True, "showgrid": False, "zeroline": False}
    layout = {
        "template": "none",
        "height": _HEIGHT,
        "margin": {"l": 60, "r": 16, "t": 32, "b": 56},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"color": _INK, "size": 13},
        "xaxis": {**axis, "title": {"text": x_title, "standoff": 8}},
        "yaxis": {**axis, "title": {"text": y_title, "standoff": 8}},
    }
    return go.Figure(list(traces), layout)


def _heatmap(
    values: NDArray[Any],
    columns: Sequence[str],
    rows: Sequence[str],
    notes: Sequence[Sequence[str]],
    **titles: str,
) -> go.Figure:
    # Plotly reads labels as HTML, and merges equal ones unless cells are placed by position.
    columns, rows = ([html.escape(label, quote=False) for label in labels] for labels in (columns, rows))
    hover = [
        [f"{row} · {column}<br>{note}" for column, note in zip(columns, line, strict=True)]
        for row, line in zip(rows, notes, strict=True)
    ]
    trace = go.Heatmap(
        z=values.tolist(),
        zmin=0,
        zmax=float(values.max()) or 1,
        colorscale=_SCALE,
        hovertext=hover,
        hoverinfo="text",
        xgap=1,
        ygap=1,
        colorbar={"thickness": 10, "tickformat": ".0%", "outlinewidth": 0},
    )
    figure = _figure(trace, **titles)
    figure.update_xaxes(tickvals=list(range(len(columns))), ticktext=columns)
    figure.update_yaxes(tickvals=list(range(len(rows))), ticktext=rows, autorange="reversed")
    return figure


def attention_map(
    attention: NDArray[np.float32], input_tokens: Sequence[str], tokens: Sequence[str]
) -> go.Figure:
    notes = [[f"{weight:.0%}" for weight in row] for row in attention]
    return _heatmap(attention, input_tokens, tokens, notes, x_title="你的消息", y_title="回复")


def topic_activations(topics: NDArray[np.float32]) -> go.Figure:
    bars = go.Bar(
        y=topics.tolist(),
        marker={"color": _ACCENT, "line": {"width": 0}},
        hovertemplate="单元 %{x}：%{y:.2f}<extra></extra>",
    )
    figure = _figure(bars, x_title="话题单元", y_title="激活值")
    return figure.update_layout(bargap=0).update_yaxes(rangemode="tozero")


def emotion_transitions(
    counts: NDArray[np.int64], names: Sequence[str], marked: tuple[int, int] | None = None
) -> go.Figure:
    """P(reply's emotion | message's emotion). `marked` is a message's and a reply's emotion."""
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    notes = [[f"{count:,} 对" for count in row] for row in counts]
    figure = _heatmap(shares, names, names, notes, x_title="回复的情绪", y_title="消息的情绪")
    figure.update_traces(texttemplate="%{z:.0%}", showscale=False)
    if marked:
        y, x = marked
        figure.add_shape(
            type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": _MARK, "width": 3}
        )
    return figure


def placeholder(text: str) -> go.Figure:
    figure = _figure().update_xaxes(visible=False).update_yaxes(visible=False)
    return figure.add_annotation(text=text, showarrow=False, xref="paper", yref="paper", x=0.5, y=0.5)
