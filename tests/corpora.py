"""Small corpora, written for the tests."""

from itertools import product

PLACES = {
    "图书馆": "八点",
    "食堂": "七点",
    "游泳馆": "十点",
    "校医院": "九点",
    "饸饹馆": "六点",
    "打印店": "十一点",
}
QUESTIONS = ("{day}{place}几点开门", "请问{place}{day}什么时候开", "{place}{day}开门早吗")


def opening_hours():
    """90 pairs. The shipped vocabulary lacks 饸 and 饹."""
    return [
        (question.format(day=day, place=place), f"{place}{hour}开门，请带上校园卡。")
        for day, question, (place, hour) in product(
            ("今天", "明天", "周一", "周六", "周日"), QUESTIONS, PLACES.items()
        )
    ]


def write_csv(path, rows, header=("问题", "回答")):
    path.write_bytes("".join(",".join(row) + "\r\n" for row in (header, *rows)).encode("gb18030"))
    return path
