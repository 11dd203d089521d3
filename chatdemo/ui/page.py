"""The page: one message box, three columns, three plots."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr

from chatdemo.bots.aicrs import POOL
from chatdemo.bots.demo import Demo, run_together
from chatdemo.bots.emotion import AUTO
from chatdemo.bots.messages import MAX_CHARACTERS, read_message
from chatdemo.bots.topic import BEAM_WIDTH, MAX_BEAM_WIDTH
from chatdemo.errors import InputError
from chatdemo.ui import views
from chatdemo.ui.conversation import Conversation, Exchange
from chatdemo.ui.labels import EMOTION_NAMES, POOL_NAMES

Updates = dict[Any, Any]

MODELS = ("topic", "aicrs", "ecgan")
EXAMPLES = (
    "你好",
    "今天好累",
    "我考试通过啦！",
    "晚饭吃什么好",
    "我和朋友吵架了",
    "周末想去爬山",
    "你喜欢猫吗",
)

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Column:
    chat: gr.Chatbot
    caption: gr.Markdown


def _column(model: str, title: str, summary: str) -> _Column:
    gr.Markdown(f"## {title}\n{summary}", elem_classes="model-heading")
    chat = gr.Chatbot(
        label=title,
        show_label=False,
        height=260,
        render_markdown=False,
        latex_delimiters=[],
        buttons=[],
        placeholder="回复会出现在这里",
        elem_id=f"{model}-chat",
        elem_classes="chat",
    )
    return _Column(chat, gr.Markdown(elem_id=f"{model}-caption", elem_classes="caption"))


def _plot(name: str, title: str, explanation: str, figure: Any) -> gr.Plot:
    with gr.Column(min_width=300):
        gr.Markdown(f"### {title}\n{explanation}", elem_classes="plot-heading")
        return gr.Plot(figure, label=title, show_label=False, elem_id=name)


class Page:
    """Builds itself inside the current `gr.Blocks`. A visitor's state lives in `conversation` alone."""

    def __init__(self, demo: Demo) -> None:
        self._demo = demo
        self.conversation = gr.State(Conversation())
        gr.Markdown("# chatdemo\n一句话，三个对话模型同时回答，并画出它们为什么这样答。", elem_id="title")
        self._add_message_box()
        self._add_columns()
        self._add_plots()
        gr.Markdown(
            "这些是很小的研究用模型，回复可能答非所问或不属实。对话只保存在服务器内存里。",
            elem_classes="caption",
        )
        self._wire()

    def _add_message_box(self) -> None:
        with gr.Row(elem_id="composer"):
            self.message = gr.Textbox(
                label="消息",
                show_label=False,
                container=False,
                placeholder=f"用中文说点什么（最多 {MAX_CHARACTERS} 字）",
                autofocus=True,
                max_lines=3,
                scale=1,
                min_width=100,
                elem_id="message",
            )
            self.send = gr.Button("发送", variant="primary", scale=0, min_width=80)
            self.clear = gr.Button("清空", scale=0, min_width=80)
        self.hint = gr.Markdown(elem_id="hint")
        with gr.Row(elem_id="examples"):
            self.examples = [gr.Button(text, size="sm", scale=0, min_width=0) for text in EXAMPLES]

    def _add_columns(self) -> None:
        self.columns: dict[str, _Column] = {}
        with gr.Row():
            with gr.Column(min_width=300):
                self.columns["topic"] = _column("topic", "话题 Seq2Seq", "逐词生成回复；只读最新一句")
                self.beam_width = gr.Slider(
                    1, MAX_BEAM_WIDTH, BEAM_WIDTH, step=1, label="束宽", elem_id="beam-width"
                )
            with gr.Column(min_width=300):
                self.columns["aicrs"] = _column("aicrs", "AICRS 检索", "从候选里挑选回复；会读上文")
                pools = [(POOL_NAMES.get(name, name), name) for name in self._demo.aicrs.pools]
                self.pool = gr.Radio(pools, value=POOL, label="候选池", elem_id="pool")
            with gr.Column(min_width=300):
                self.columns["ecgan"] = _column("ecgan", "EC-GAN 情绪", "按指定情绪生成回复；只读最新一句")
                emotions = [("自动", AUTO), *((label, name) for name, label in EMOTION_NAMES.items())]
                self.emotion = gr.Radio(emotions, value=AUTO, label="情绪", elem_id="emotion")
        self.plain = gr.Checkbox(
            label="论文原始解码：两个生成模型只按概率选回复", container=False, elem_id="plain"
        )

    def _add_plots(self) -> None:
        attention, topics = views.topic_figures(Conversation())
        with gr.Row():
            self.attention = _plot(
                "attention", "注意力", "话题 Seq2Seq 写每个词时，在看消息里的哪些词。", attention
            )
            self.topics = _plot(
                "topics", "话题激活", "稀疏自编码器把消息变成话题向量，只有少数单元亮起。", topics
            )
            self.transitions = _plot(
                "transitions",
                "情绪转移",
                "语料中哪种情绪回应哪种情绪（分类器标注）；方框是这一轮。",
                views.emotion_figure(Conversation(), self._demo),
            )

    def _wire(self) -> None:
        settings = [self.conversation, self.beam_width, self.pool, self.emotion, self.plain]
        shown: list[Any] = [
            part for column in self.columns.values() for part in (column.chat, column.caption)
        ]
        shown += [self.message, self.hint, self.attention, self.topics, self.transitions]
        options: dict[str, Any] = {
            "outputs": shown,
            "show_progress": "hidden",
            "api_visibility": "private",
            "concurrency_limit": 8,
        }
        # Taking a message is a quick step of its own, during which a second Enter is ignored.
        sends = [
            gr.on(
                [self.message.submit, self.send.click],
                self._take_typed,
                [self.message, self.conversation],
                trigger_mode="once",
                **options,
            ),
            *(button.click(self._take, [button, self.conversation], **options) for button in self.examples),
        ]
        for send in sends:
            send.then(self._answer_new, settings, trigger_mode="multiple", **options)
        for control, models in (
            (self.beam_width, ["topic"]),
            (self.pool, ["aicrs"]),
            (self.emotion, ["ecgan"]),
            (self.plain, ["topic", "ecgan"]),
        ):
            control.change(
                partial(self._answer_again, models), settings, trigger_mode="always_last", **options
            )
        self.clear.click(self._clear, [self.conversation], **options)

    def _take_typed(self, message: str, conversation: Conversation) -> Updates:
        try:
            read_message(message or "")
        except InputError as error:
            return {self.hint: str(error)}  # and the text stays in the box
        return {**self._take(message, conversation), self.message: ""}

    def _take(self, message: str, conversation: Conversation) -> Updates:
        conversation.add(message.strip())
        return {**self._columns(conversation, MODELS), self.hint: ""}

    def _answer_new(self, conversation: Conversation, *settings: Any) -> Iterator[Updates]:
        for exchange in conversation.exchanges:
            if models := [model for model in MODELS if model not in exchange.requests]:
                yield from self._answer(models, conversation, exchange, *settings)
        yield self._plots(conversation)

    def _answer_again(
        self, models: Sequence[str], conversation: Conversation, *settings: Any
    ) -> Iterator[Updates]:
        for exchange in conversation.exchanges[-1:]:
            yield from self._answer(models, conversation, exchange, *settings)
        yield self._plots(conversation)

    def _answer(
        self, models: Sequence[str], conversation: Conversation, exchange: Exchange, *settings: Any
    ) -> Iterator[Updates]:
        """Fill these columns, each as its model finishes."""
        request = object()
        exchange.requests.update(dict.fromkeys(models, request))
        jobs = self._demo.jobs(exchange.message, conversation.history("aicrs", exchange), *settings)
        for model, done in run_together({model: jobs[model] for model in models}):
            if error := done.exception():
                _logger.error("The %s model failed", model, exc_info=error)
            if exchange.requests[model] is request:
                exchange.replies[model] = None if error else done.result()
                yield self._columns(conversation, [model])

    def _clear(self, conversation: Conversation) -> Updates:
        conversation.exchanges = []
        return {
            **self._columns(conversation, MODELS),
            **self._plots(conversation),
            self.hint: "",
            self.message: "",
        }

    def _columns(self, conversation: Conversation, models: Sequence[str]) -> Updates:
        updates: Updates = {}
        for model in models:
            updates[self.columns[model].chat] = views.bubbles(conversation, model)
            updates[self.columns[model].caption] = views.caption(conversation, model)
        return updates

    def _plots(self, conversation: Conversation) -> Updates:
        attention, topics = views.topic_figures(conversation)
        transitions = views.emotion_figure(conversation, self._demo)
        return {self.attention: attention, self.topics: topics, self.transitions: transitions}
