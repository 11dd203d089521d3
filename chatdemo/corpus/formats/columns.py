"""What people call the columns of a table, or the fields of a JSON object."""

import re
from collections import defaultdict
from collections.abc import Iterable

from chatdemo.text.normalise import normalise

# A closed list, because 没问题, 好消息 and 请回答 are things that people say.
_WHOSE = (
    "(?:用户|客户|顾客|学生|访客|客服|老师|人工|模型|机器人|ai"
    "|标准|参考|正确|期望|预期|候选|推荐|常见|咨询|测试|原始|输入|输出|对应)?"
)
# For each column, patterns from the surest down: `user` is the message only if nothing else is.
_NAMES = {
    "message": (
        "messages?|posts?|query|questions?|prompt|instruction|input|utterance|q"
        f"|问|问句|输入|上句|帖子|{_WHOSE}(?:问题|提问|消息)(?:内容)?",
        "context|text|content|title|上文|文本|句子|内容|信息|标题",
        "user|human|source|src|用户|客户|顾客",
    ),
    "reply": (
        "reply|replies|responses?|answers?|output|reference|completion|candidates?|a"
        f"|答|答句|输出|下文|下句|参考|候选|回应|{_WHOSE}(?:回答|答案|回复|回覆)(?:内容)?",
        "assistant|bot|target|tgt|助手|机器人|客服",
    ),
    "message_emotion": ("(?:message|post)emotion|消息情[绪感]",),
    "reply_emotion": ("(?:reply|response)?emotion|(?:回复)?情[绪感]",),
    "label": ("label|标签",),
}
_PATTERNS = [
    (column, rank, re.compile(names)) for column, tiers in _NAMES.items() for rank, names in enumerate(tiers)
]
_DECORATION = re.compile(r"[ _*：-]|\(.*\)")
_LONGEST = 30


def find_columns(names: Iterable[str]) -> dict[str, list[int]]:
    """The places of the names that fit each column best. More than one is for the caller to settle."""
    found: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, name in enumerate(names):
        key = _DECORATION.sub("", normalise(name)).lower() if len(name) <= _LONGEST else ""
        for column, rank, pattern in _PATTERNS:
            if pattern.fullmatch(key):
                found[column][rank].append(place)
                break
    return {column: places[min(places)] for column, places in found.items()}
