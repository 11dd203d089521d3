"""`chatdemo evaluate`: every test-set figure in one JSON report, and its tables as Markdown."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from chatdemo.bots.demo import Demo
from chatdemo.corpus.sources import public_sources
from chatdemo.corpus.splits import Corpus, build_corpus, public_held_out
from chatdemo.evaluation.emotion import classifier_table, control_table
from chatdemo.evaluation.intervals import Estimate, Table
from chatdemo.evaluation.judging import answer_all, blind_sheet, fresh_messages, judged_table, load_judgements
from chatdemo.evaluation.replies import generation_table, perplexity_table
from chatdemo.evaluation.selection import labelled_trials, random_negative_trials, selection_table
from chatdemo.files import json_bytes, write_atomically

FORMAT_VERSION = 1
_GENERATED, _CONTROLLED, _JUDGED, _SHOWN = 500, 200, 100, 20  # how many messages each part takes


def build_report(demo: Demo, corpus: Corpus, messages: list[str]) -> dict[str, Any]:
    test = corpus.dialogues["test"]
    pairs = [(turns[0], turns[1]) for turns in test]
    real_messages = [message for message, _ in pairs]
    judgements = load_judgements()
    fresh, real = answer_all(demo, messages), answer_all(demo, real_messages[:_JUDGED])
    tables = {
        "Good replies to fresh everyday messages": judged_table(fresh, judgements),
        "Good replies to LCCC messages": judged_table(real, judgements),
        "Generated replies to LCCC messages": generation_table(demo, pairs[:_GENERATED]),
        "Per-character perplexity on LCCC": perplexity_table(demo, pairs),
        "Selection on LCCC, random negatives": selection_table(demo, random_negative_trials(test)),
        "Selection on Douban": selection_table(demo, labelled_trials(corpus.ranking)),
        "Emotion classification on NLPCC": classifier_table(
            demo, corpus.sentences["train"], corpus.sentences["test"]
        ),
        "EC-GAN's emotions on LCCC messages": control_table(demo, real_messages[:_CONTROLLED]),
    }
    samples = [
        {"message": messages[i], **{name: fresh[name][i][1] for name in ("topic seq2seq", "AICRS", "EC-GAN")}}
        for i in Random(0).sample(range(len(messages)), min(_SHOWN, len(messages)))
    ]
    unjudged = blind_sheet(fresh, judgements) + blind_sheet(real, judgements)
    return {"format_version": FORMAT_VERSION, "tables": tables, "samples": samples, "unjudged": unjudged}


def evaluate(demo: Demo, data_dir: Path, folder: Path) -> None:
    corpus = build_corpus(public_sources(), data_dir, public_held_out())
    report = build_report(demo, corpus, fresh_messages("test"))
    write_atomically(folder / "results.json", json_bytes(report, indent=1))
    write_atomically(folder / "results.md", markdown(report).encode())
    print(f"Wrote results.json and results.md in {folder}.")
    if unjudged := report["unjudged"]:
        print(f"{len(unjudged)} replies have no verdict, and count as not good. See `unjudged` there.")


def markdown(report: dict[str, Any]) -> str:
    lines = ["# Results", "", "Written by `chatdemo evaluate`. Brackets hold 95% bootstrap intervals."]
    for title, table in report["tables"].items():
        lines += ["", f"## {title}", "", *_rows(_cells(table))]
    samples = [list(report["samples"][0]), *(list(sample.values()) for sample in report["samples"])]
    return "\n".join([*lines, "", "## Fresh messages, drawn at random", "", *_rows(samples), ""])


def _cells(table: Table) -> list[list[str]]:
    first = next(iter(table.values()))
    header = [f"n = {next(iter(first.values()))['n']:,}", *first]
    return [header, *([name, *map(_cell, measures.values())] for name, measures in table.items())]


def _cell(figure: Estimate) -> str:
    digits = 1 if figure["high"] > 1.5 else 3
    return "{value:.{0}f} [{low:.{0}f}, {high:.{0}f}]".format(digits, **figure)


def _rows(cells: list[list[str]]) -> Iterator[str]:
    for row in (cells[0], ["---"] * len(cells[0]), *cells[1:]):
        yield "| " + " | ".join(row) + " |"
