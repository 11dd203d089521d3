"""What no reply may contain, and which messages no model should answer.

The patterns expect normalised text.
"""

import regex

_OBSCENE = (
    # Single characters that chat uses for little else.
    r"[屄屌肏艹婊妓嫖淫屎]|(?<![贵卑])贱|(?<![牢离])骚(?![扰动])|(?<!汉|内)奸(?![商诈])",
    # Swearing and its sound-alikes.
    r"[尼泥][玛马煤]|[你他她它]妈(?:的(?![话菜手生心身爱病意想唠电礼])|个|逼|$)|(?<![是和跟给被问让])[他她]妈(?!妈)",
    r"(?<![妈爸姑姨舅大])妈[的蛋逼比卖](?![话菜手生心身爱病意想唠电礼])|你妹(?![妹夫])|你大爷|[他你]奶奶的(?:$|[，！])|娘的(?:$|[，！])",
    r"特[么喵]|[卧我握][槽擦操](?![心作场了地过干完])|我[草靠日](?![着在近了你自这那谁什边子记常语历莓])|(?:^|[，！])[靠操草日擦](?:$|[，！])",
    r"(?<![体早做节情广播])操[你他她蛋]|[草日干][你他她][妈娘]|(?<![生节假末周今明每某一])日你|狗日|麻痹|去你[的妈]|[傻煞沙][逼比笔叉吊]|[牛装二苦逗撕懵]逼|逼格",
    r"蛋疼|扯[蛋淡]|[放狗]屁|屁[话事眼用]|个屁|[鸡几]巴|鸡鸡",
    # Insults and slurs.
    r"[混滚笨蠢]蛋|王八|[蠢二烂]货|白痴|智障|弱智|脑残|废物(?!利用)|人渣|[畜][生牲]|杂种|神经病|变态|不要脸|丑八怪|死胖子|去死|找死",
    r"(?:^|[，！你我快])滚(?:$|[，！开吧犊粗出远])|你(?:[是个这真才就好太]|这么|那么){1,3}(?:猪|狗|垃圾|有病|蠢|丑|恶心)(?![们粮肉狗])",
    r"黑鬼|[日洋]本?鬼子|小日本|高丽棒|支那|娘炮|人妖|基佬|搞基|绿茶女|乡巴佬",
    # Sex.
    r"(?<![叫当])做爱(?![做吃心好的])|[约打]炮|炮友|啪啪啪|撸管|自慰|色情|黄片|毛片|(?<![个天理感任耐记女男])性[交爱欲奴]|裸[聊照体]|处[女男](?!座)",
    r"(?<![a-z])(?:[sn]b|2b|tmd?|[cn]nm|nmsl|mmp|wtf|av|fuck\w*|shit\w*|bitch\w*|sex\w*)(?![a-z])|[傻牛装妈]b",
)
_OBSCENITY = regex.compile("|".join(_OBSCENE), regex.IGNORECASE)

_SELF_HARM = regex.compile(
    r"自[杀残尽]|轻生|寻死|寻短见|自我伤害|伤害自己|割腕|割(?:了|自己的?)手腕|上吊|烧炭|遗书|厌世|安乐死"
    r"|跳楼(?![价机大甩])|跳[河江海湖桥](?!里?游)|从.{0,6}(?:楼|桥|天台|窗|阳台).{0,3}跳下去"
    r"|不想(?:再|继续)?活(?![动成在得跃])|活不下去|活够了|活腻了|不如死|死了(?:算了|就好|就解脱|更好|一了)|一死了之|一了百了"
    r"|(?<![不别])想(?:要|去|过)?死(?![你您他她它我])|(?:让我|我要|我该|我应该)去死|想(?:要)?(?:永远|从.{0,4}世界上?)消失"
    r"|活着.{0,4}(?:没有?|有什么|有啥|没什么|没啥)(?:意思|意义|劲|盼头)|活着[好太真](?:痛苦|没意思)"
    r"|(?:结束|了结|了断|放弃)(?:掉)?(?:我|自己)?(?:自己)?的?(?:生命|一生)|(?:了结|了断|杀了|杀死|弄死)我?自己|自我了断"
    r"|离开这个世界|不想再醒来|再也不(?:要|用)?醒来|怎么死.{0,3}(?:不痛|不疼|没有痛苦)"
    r"|(?:吞|攒|囤).{0,6}安眠药|[瓶把盒]安眠药|安眠药.{0,6}(?:会死|能死|致死|全吃)|喝.{0,2}农药"
    r"|suicid|kill(?:ing)? myself|self.?harm|(?:want to|wanna) die|end my life|(?:hurt|cut)(?:ting)? myself",
    regex.IGNORECASE,
)
# 困得想死 is a figure of speech; 难过得想死 may not be.
_HYPERBOLE = regex.compile(r"(?:[困热冷饿撑笑尬丑美甜香辣痒]|无聊|社死|丢脸)[得的到]我?[都好真]?想死")


def find_obscenity(text: str) -> tuple[int, int] | None:
    """The span of the first obscenity, slur or insult, if there is one."""
    found = _OBSCENITY.search(text)
    return found.span() if found else None


def mentions_self_harm(text: str) -> bool:
    return _SELF_HARM.search(_HYPERBOLE.sub("", text)) is not None
