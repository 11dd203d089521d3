"""32 clients on loopback: errors, mixed-up replies, throughput and memory; then a flood."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from urllib.request import Request, urlopen

import psutil
import torch

import chatdemo
from benchmarks.tools import MESSAGES, server
from chatdemo.bots.demo import MODELS, Demo
from chatdemo.devices import SERVING_HEAP, keep_freed_memory

_CLIENTS, _REQUESTS, _FLOOD = 32, 2000, 200


def ask(url: str, message: str) -> list[str] | str:
    """The three replies, or the error. Gradio's plain HTTP interface costs the client least."""
    address = f"{url}/gradio_api/call/compare"
    with urlopen(
        Request(address, json.dumps({"data": [message]}).encode(), {"Content-Type": "application/json"})
    ) as sent:
        event = json.load(sent)["event_id"]
    with urlopen(f"{address}/{event}") as stream:
        kind, data = stream.read().decode().strip().split("\n")[-2:]
    answer = json.loads(data.removeprefix("data: "))
    return [answer[0][model]["text"] for model in MODELS] if kind == "event: complete" else str(answer)


def answer(demo: Demo, message: str) -> list[str]:
    turn = demo.compare(message)
    return [getattr(turn, model).text for model in MODELS]


def in_process(demo: Demo, threads: int) -> float:
    began = time.perf_counter()
    with ThreadPoolExecutor(threads) as workers:
        list(workers.map(partial(answer, demo), MESSAGES * 2))
    return 2 * len(MESSAGES) / (time.perf_counter() - began)


def timed(url: str, message: str) -> tuple[bool, float]:
    began = time.perf_counter()
    return "busy" in str(ask(url, message)), time.perf_counter() - began


def main() -> None:
    torch.set_num_threads(1)
    keep_freed_memory(SERVING_HEAP)
    demo, messages = chatdemo.load(device="cpu"), [MESSAGES[i % len(MESSAGES)] for i in range(_REQUESTS)]
    expected = {message: answer(demo, message) for message in MESSAGES}
    alone = max(in_process(demo, threads) for threads in (1, 2))
    with server() as (url, pid):
        began, memory, errors, wrong = time.perf_counter(), [], 0, 0
        with ThreadPoolExecutor(_CLIENTS) as clients:
            for i, (message, got) in enumerate(
                zip(messages, clients.map(partial(ask, url), messages), strict=True), 1
            ):
                errors += isinstance(got, str)
                wrong += isinstance(got, list) and got != expected[message]
                if i % (_REQUESTS // 4) == 0:
                    memory.append(f"{psutil.Process(pid).memory_info().rss / 1e6:.0f}")
        rate = _REQUESTS / (time.perf_counter() - began)
        print(f"{_REQUESTS:,} requests from {_CLIENTS} clients: {errors} errors, {wrong} wrong replies")
        print(f"Turns a second: {rate:.1f}, against {alone:.1f} in-process ({rate / alone:.0%})")
        print(f"Server memory after each quarter: {', '.join(memory)} MB")
        with ThreadPoolExecutor(_FLOOD) as clients:
            flood = list(clients.map(partial(timed, url), messages[:_FLOOD]))
        waits = [seconds for busy, seconds in flood if busy]
        print(f"{_FLOOD} clients at once: {len(waits)} told busy, median wait {median(waits or [0]):.2f} s")


if __name__ == "__main__":
    main()
