"""Generic replies: those that would do for any message, and those that stutter."""

from collections.abc import Hashable, Sequence
from itertools import groupby

from chatdemo.text.normalise import gist

_STOCK = """
嗯 嗯嗯 哦 好 好的 好吧 好啊 好呀 是的 是啊 对 对啊 对呀 哈哈 哈哈哈 呵呵 嘿嘿 我也是 我也觉得 我也这么认为
我也不知道 不知道 我不知道 我知道了 知道了 也许吧 可能吧 还好 还行 没有 没事 真的吗 是吗 怎么了 为什么
谢谢 加油 可以 必须的 太好了 真好 真气人 气死了 气死我了 好难过 真讨厌 好开心 我喜欢 太过分了
"""
STOCK_REPLIES = tuple(_STOCK.split())


def is_generic(text: str, words: Sequence[Hashable]) -> bool:
    """A stock phrase, or a word three times running."""
    return gist(text) in STOCK_REPLIES or any(len(list(run)) >= 3 for _, run in groupby(words))
