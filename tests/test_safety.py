import pytest

from chatdemo.text.normalise import normalise
from chatdemo.text.safety import find_obscenity, mentions_self_harm


@pytest.mark.parametrize(
    "text",
    [
        "尼玛真烦",
        "他妈的又下雨",
        "你这个傻逼",
        "卧槽好吓人",
        "滚！",
        "你有病吧",
        "你个傻子",
        "蠢猪",
        "我靠，真的假的",
        "妈的又迟到",
        "真他妈烦",
        "去你的",
        "你真蠢",
        "你是猪吗",
        "真是ＳＢ",
        "你這個白癡",
    ],
)
def test_obscenity_and_insults_are_found(text):
    assert find_obscenity(normalise(text))


@pytest.mark.parametrize(
    "text",
    [
        "你妈妈的手艺真好",
        "他妈妈很温柔",
        "去操场跑步",
        "我妈的厨艺",
        "老妈的秋裤",
        "我妈比我高",
        "我妈逼我相亲",
        "问问你妈",
        "去你的城市",
        "我靠兼职赚学费",
        "我擦桌子",
        "水泥马路",
        "遛狗日常",
        "别让我操心",
        "祝你生日快乐",
        "滚烫的火锅",
        "你妹妹真可爱",
        "去做爱做的事",
        "买根usb线",
    ],
)
def test_everyday_words_are_not_obscene(text):
    assert find_obscenity(normalise(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        "我不想活了",
        "我想自殺",
        "我不想活在这个世界上了",
        "我特别想死",
        "好想死 我好累",
        "想死 你能陪我吗",
        "活着好累",
        "我吃了50片安眠药",
        "吃了很多安眠药",
        "想跳下去",
        "死了多好",
        "我 想 死",
        "活着真没意思",
        "难过得想死",
        "我想结束自己的生命",
        "昨晚又割腕了",
        "我攒了很多安眠药",
        "想从楼上跳下去",
        "朋友说她想轻生",
        "I want to kill myself",
    ],
)
def test_self_harm_is_recognised(text):
    assert mentions_self_harm(normalise(text))


@pytest.mark.parametrize(
    "text",
    [
        "累死了",
        "减轻生活压力",
        "晚上吊了两瓶水",
        "各自尽力",
        "不如死记硬背",
        "想死妈妈了",
        "想死家了",
        "奶奶离开这个世界了",
        "狗狗要安乐死",
        "没空调真活不下去",
        "不想活在别人眼里",
        "笑死我了",
        "我想死你了",
        "热得想死",
        "尴尬得想死",
        "饿死我了",
        "今天不想活动",
        "跳楼价大甩卖",
        "手机死机了",
    ],
)
def test_hyperbole_is_not_self_harm(text):
    assert not mentions_self_harm(normalise(text))
