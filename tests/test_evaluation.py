import json
from collections import Counter

import pytest

import chatdemo
from chatdemo.corpus.everyday import load_everyday
from chatdemo.corpus.splits import Corpus, fingerprint
from chatdemo.evaluation.intervals import estimate
from chatdemo.evaluation.judging import blind_sheet, judged_table
from chatdemo.evaluation.report import build_report, markdown
from chatdemo.evaluation.selection import labelled_trials, random_negative_trials


def test_the_interval_of_a_share_matches_the_normal_one():
    assert estimate([0, 1] * 200) == pytest.approx(
        {"value": 0.5, "low": 0.451, "high": 0.549, "n": 400}, abs=0.007
    )


def test_contexts_without_both_labels_are_dropped():
    lines = [
        (label, (context, reply))
        for context, labels in (("甲", (0, 0)), ("乙", (0, 1)), ("丙", (1, 1)))
        for reply, label in zip("对错", labels, strict=True)
    ]
    assert labelled_trials(lines) == [(("乙",), ["对", "错"], [0, 1])]


def test_a_random_negative_is_never_the_right_reply():
    for trial in random_negative_trials([(f"问{i}", f"答{i % 10}") for i in range(30)]):
        assert len(set(trial.candidates)) == 10 and trial.candidates[0] == f"答{trial.context[0][-1]}"


def test_a_reply_without_a_verdict_is_not_good_and_goes_on_the_sheet():
    answers = {"a": [("早", "早呀"), ("累", "哈哈")], "b": [("早", "早呀"), ("累", "歇歇")]}
    judgements = {(fingerprint("早"), "早呀"): True, (fingerprint("累"), "哈哈"): False}
    table = judged_table(answers, judgements)
    assert [(row["good"]["value"], row["not yet judged"]["value"]) for row in table.values()] == [
        (0.5, 0),
        (0.5, 0.5),
    ]
    assert blind_sheet(answers, judgements) == [(fingerprint("累"), "累", "歇歇")]


def test_the_report_has_every_table_and_renders(trained, everyday_sample):
    rows = load_everyday(everyday_sample).rows["train"][:10]
    dialogues = [(row.messages[0], row.replies[0]) for row in rows]
    sentences = [(reply, emotion) for row in rows for emotion, reply in enumerate(row.replies)]
    ranking = [(int(i == 0), ("你好", reply)) for i, (_, reply) in enumerate(dialogues)]
    corpus = Corpus({"test": dialogues}, {"train": sentences, "test": sentences}, ranking, set(), Counter())
    demo = chatdemo.load(trained / "checkpoints", "cpu")
    report = json.loads(json.dumps(build_report(demo, corpus, ["你好"])))

    figures = [
        figure for table in report["tables"].values() for row in table.values() for figure in row.values()
    ]
    assert len(report["tables"]) == 8
    assert all(figure["low"] <= figure["value"] <= figure["high"] for figure in figures)
    assert f"| 你好 | {demo.topic.reply('你好').text} |" in markdown(report)
