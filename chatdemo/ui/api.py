"""The stateless `/compare` endpoint."""

import asyncio
import html
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from typing import Any

import gradio as gr
import numpy as np

from chatdemo.bots.demo import Demo
from chatdemo.bots.settings import AUTO, BEAM_WIDTH, POOL_SIZE, Settings
from chatdemo.errors import InputError

MAX_WAITING = 64  # calls in progress; one more is told at once that the server is busy
_WORKERS = 2  # more would only queue for Python's lock


def _plain(value: Any) -> Any:
    """As JSON holds it: a dataclass is an object, and an array or a named tuple a list."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def add_api(demo: Demo) -> None:
    workers, admitted = ThreadPoolExecutor(_WORKERS), asyncio.Semaphore(MAX_WAITING)

    async def compare(
        message: str,
        history: list[str] | None = None,
        beam_width: int = BEAM_WIDTH,
        pool: str | list[str] | list[list[str]] | None = None,
        emotion: str = AUTO,
        plain: bool = False,
        pool_size: int = POOL_SIZE,
    ) -> dict[str, Any]:
        """The three models' replies to one Chinese message."""
        if admitted.locked():
            raise gr.Error("The server is busy. Try again in a moment.", print_exception=False)
        settings = Settings(beam_width, pool, emotion, plain, pool_size)
        try:
            async with admitted:
                return _plain(
                    await asyncio.wrap_future(workers.submit(demo.turn, message, history or [], settings))
                )
        except InputError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    gr.api(compare, api_name="compare", concurrency_limit=None)
