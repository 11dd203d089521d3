"""`chatdemo evaluate`: every test-set figure in one JSON report, and its tables as Markdown."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

from chatdemo.bots.demo import Demo
from chatdemo.bots.messages import MAX_CHARACTERS
from chatdemo.checkpoint import load_checkpoint
from chatdemo.corpus.formats import infer_format, read_samples
from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Sample
from chatdemo.corpus.sources import public_sources
from chatdemo.corpus.splits import Corpus, build_corpus, public_held_out
from chatdemo.devices import choose_device
from chatdemo.errors import InputError
from chatdemo.evaluation.emotion import Classifiers, classifier_table, control_table, reward_classifier
from chatdemo.evaluation.intervals import Estimate, Table
from chatdemo.evaluation.judging import answer_all, blind_sheet, fresh_messages, judged_table, load_judgements
from chatdemo.evaluation.probe import probe_table
from chatdemo.evaluation.replies import generation_table, perplexity_measures
from chatdemo.evaluation.selection import labelled_trials, random_negative_trials, selection_table
from chatdemo.evaluation.studies import Studies, load_studies
from chatdemo.files import json_bytes, write_atomically
from chatdemo.places import REPORT
from chatdemo.training.presets import PRESETS

FORMAT_VERSION = 1
_GENERATED, _CONTROLLED, _JUDGED, _SHOWN = 500, 200, 100, 20  # how many messages each part takes


def build_report(
    demo: Demo, corpus: Corpus, messages: list[str], studies: Studies | None = None
) -> dict[str, Any]:
    test = corpus.dialogues["test"]
    pairs = [(turns[0], turns[1]) for turns in test]
    every_pair = [pair for turns in test for pair in pairwise(turns)]
    real_messages = [message for message, _ in pairs]
    judgements = load_judgements()
    fresh, real = answer_all(demo, messages), answer_all(demo, real_messages[:_JUDGED])
    classifiers: Classifiers = {"reward classifier": partial(reward_classifier, demo)}
    perplexities = {"topic seq2seq": perplexity_measures(demo, every_pair)}
    if studies:
        fresh["EC-GAN, likelihood only"] = [
            (text, studies.earlier.ecgan.reply(text).text) for text in messages
        ]
        classifiers = {"judge": studies.judge, **classifiers}
        perplexities["before the everyday set"] = perplexity_measures(studies.earlier, every_pair)
    control = partial(control_table, classifiers=classifiers, messages=real_messages[:_CONTROLLED])
    tables = {
        "Good replies to fresh everyday messages": judged_table(fresh, judgements),
        "Good replies to LCCC messages": judged_table(real, judgements),
        "Generated replies to LCCC messages": generation_table(demo, pairs[:_GENERATED]),
        "Per-character perplexity on LCCC": perplexities,
        "Selection on LCCC, random negatives": selection_table(demo, random_negative_trials(test)),
        "Selection on Douban": selection_table(demo, labelled_trials(corpus.ranking)),
        "Reading XDailyDialog's topics": probe_table(demo, corpus.topics),
        "Emotion classification on NLPCC": classifier_table(
            classifiers, corpus.sentences["train"], corpus.sentences["test"]
        ),
        "EC-GAN's emotions on LCCC messages": control(demo),
    }
    if studies:
        tables |= {"The same before adversarial training": control(studies.earlier), **studies.tables}
    samples = [
        {"message": messages[i], **{name: fresh[name][i][1] for name in ("topic seq2seq", "AICRS", "EC-GAN")}}
        for i in Random(0).sample(range(len(messages)), min(_SHOWN, len(messages)))
    ]
    unjudged = blind_sheet(fresh, judgements) + blind_sheet(real, judgements)
    return {
        "format_version": FORMAT_VERSION,
        "checkpoints": demo.checkpoint.id,
        "tables": tables,
        "samples": samples,
        "unjudged": unjudged,
    }


def evaluate(
    checkpoints: Path, device_name: str, data_dir: Path, work_dir: Path | None, folder: Path
) -> None:
    checkpoint, device = load_checkpoint(checkpoints), choose_device(device_name)
    if work_dir and checkpoint.preset not in PRESETS:
        raise InputError("A run on an own corpus has no studies. Leave out --work-dir.")
    studies = load_studies(checkpoint, PRESETS[checkpoint.preset], work_dir, device) if work_dir else None
    corpus = build_corpus(public_sources(), data_dir, public_held_out())
    report = build_report(Demo(checkpoint, device), corpus, fresh_messages("test"), studies)
    write_atomically(folder / REPORT, json_bytes(report, indent=1))
    write_atomically(folder / "results.md", markdown(report).encode())
    print(f"Wrote results.json and results.md in {folder}.")
    if unjudged := report["unjudged"]:
        print(f"{len(unjudged)} replies have no verdict, and count as not good. See `unjudged` there.")


def evaluate_on_file(checkpoints: Path, device_name: str, path: Path, format: str | None) -> str:
    """Markdown tables for a user's test file. AICRS meets the file's own wrong responses, if it has any."""
    document = Document(path)
    samples = [
        found
        for found in read_samples(document, format or infer_format(document))
        if isinstance(found, Sample)
    ]
    dialogues = [tuple(turn[:MAX_CHARACTERS] for turn in s.turns) for s in samples if s.fits is not False]
    if len({turns[-1] for turns in dialogues}) < 10:
        raise document.error("needs at least ten different replies to measure on.")
    labelled = labelled_trials([(int(s.fits), s.turns) for s in samples if s.fits is not None])
    demo = Demo(load_checkpoint(checkpoints), choose_device(device_name))
    selection = selection_table(demo, labelled or random_negative_trials(dialogues))
    tables = {
        f"Selection, {'its own' if labelled else 'random'} negatives": selection,
        "Per-character perplexity": {
            "topic seq2seq": perplexity_measures(demo, [(t[-2], t[-1]) for t in dialogues])
        },
    }
    return "\n".join(_sections(tables))


def _sections(tables: dict[str, Table]) -> Iterator[str]:
    for title, table in tables.items():
        yield from ["", f"## {title}", "", *_rows(_cells(table))]


def markdown(report: dict[str, Any]) -> str:
    lines = ["# Results", "", "Written by `chatdemo evaluate`. Brackets hold 95% bootstrap intervals."]
    lines += _sections(report["tables"])
    samples = [list(report["samples"][0]), *(list(sample.values()) for sample in report["samples"])]
    return "\n".join([*lines, "", "## Fresh messages, drawn at random", "", *_rows(samples), ""])


def _cells(table: Table) -> list[list[str]]:
    first = next(iter(table.values()))
    header = [f"n = {next(iter(first.values()))['n']:,}", *first]
    digits = {
        measure: 1 if any(row[measure]["high"] > 10 for row in table.values()) else 3 for measure in first
    }
    rows = (
        [name, *(_cell(row[measure], digits[measure]) for measure in first)] for name, row in table.items()
    )
    return [header, *rows]


def _cell(figure: Estimate, digits: int) -> str:
    return "{value:.{0}f} [{low:.{0}f}, {high:.{0}f}]".format(digits, **figure)


def _rows(cells: list[list[str]]) -> Iterator[str]:
    for row in (cells[0], ["---"] * len(cells[0]), *cells[1:]):
        yield "| " + " | ".join(row) + " |"
