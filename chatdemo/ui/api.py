"""The stateless `/compare` endpoint."""

from dataclasses import asdict
from typing import Any

import gradio as gr
import numpy as np

from chatdemo.bots.aicrs import POOL
from chatdemo.bots.demo import Demo
from chatdemo.bots.emotion import AUTO
from chatdemo.bots.topic import BEAM_WIDTH
from chatdemo.errors import InputError


def _json_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in fields}


def add_api(demo: Demo) -> None:
    def compare(
        message: str,
        history: list[str] | None = None,
        beam_width: int = BEAM_WIDTH,
        pool: str = POOL,
        emotion: str = AUTO,
        plain: bool = False,
    ) -> dict[str, Any]:
        """The three models' replies to one Chinese message."""
        try:
            turn = demo.compare(message, history or [], beam_width, pool, emotion, plain)
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from None
        return asdict(turn, dict_factory=_json_fields)

    gr.api(compare, api_name="compare", concurrency_limit=8)
