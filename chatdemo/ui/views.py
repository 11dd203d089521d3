"""What the page shows of a conversation."""

import html
from typing import Any

import plotly.graph_objects as go

from chatdemo.bots.aicrs import AicrsReply
from chatdemo.bots.demo import Demo
from chatdemo.bots.ecgan import EcganReply
from chatdemo.bots.topic import TopicReply
from chatdemo.emotions import EMOTIONS
from chatdemo.ui import plots
from chatdemo.ui.conversation import Conversation, Exchange
from chatdemo.ui.labels import EMOTION_NAMES

WAITING = "…"
FAILED = "⚠ 这个模型出错了，没有给出回复。"
NOTICE_MARK = "【关怀提示，不是模型的回复】\n"
TRUNCATED = "消息较长，这个模型只读了结尾部分。"
_NO_REPLY = "发一条消息，这里就会画出来"


def bubbles(conversation: Conversation, model: str) -> list[Any]:
    """Escaped, because the chat component reads HTML even with Markdown switched off."""
    return [
        {"role": role, "content": html.escape(text)}
        for exchange in conversation.exchanges
        for role, text in (("user", exchange.message), ("assistant", _reply_text(exchange, model)))
    ]


def _reply_text(exchange: Exchange, model: str) -> str:
    if model not in exchange.replies:
        return WAITING
    reply = exchange.replies[model]
    if reply is None:
        return FAILED
    return NOTICE_MARK + reply.text if reply.notice else reply.text


def caption(conversation: Conversation, model: str) -> str:
    """A line on how the newest reply came about. It holds none of the visitor's text."""
    match reply := conversation.latest(model):
        case TopicReply():
            text = f"束搜索找到 {len(reply.alternatives)} 条候选，这条得分最高。"
        case AicrsReply():
            text = f"结合上文，从 {len(reply.candidates)} 条候选中选出。"
        case EcganReply(emotion=str(emotion), message_emotion=str(felt)):
            text = f"你的消息听起来是「{EMOTION_NAMES[felt]}」，回复用「{EMOTION_NAMES[emotion]}」。"
        case _:
            return ""
    return f"{text}**{TRUNCATED}**" if reply.truncated else text


def topic_figures(conversation: Conversation) -> tuple[go.Figure, go.Figure]:
    reply = conversation.latest("topic")
    if not isinstance(reply, TopicReply):
        return plots.placeholder(_NO_REPLY), plots.placeholder(_NO_REPLY)
    return plots.attention_map(reply.attention, reply.input_tokens, reply.tokens), plots.topic_activations(
        reply.topics
    )


def emotion_figure(conversation: Conversation, demo: Demo) -> go.Figure:
    reply, marked = conversation.latest("ecgan"), None
    if isinstance(reply, EcganReply) and reply.emotion and reply.message_emotion:
        marked = EMOTIONS.index(reply.message_emotion), EMOTIONS.index(reply.emotion)
    return plots.emotion_transitions(
        demo.ecgan.transitions, [EMOTION_NAMES[name] for name in EMOTIONS], marked
    )
