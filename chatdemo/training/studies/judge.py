"""Stage `judge`: BERT learns emotions from NLPCC's sentences, and never from the everyday set."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from chatdemo.evaluation.classification import accuracy, mean_recall
from chatdemo.models.judge import EmotionJudge
from chatdemo.training.classifier import load_sentences, log_counts
from chatdemo.training.loop import fit, predict
from chatdemo.training.processes import own_rows
from chatdemo.training.run import Figures, Run

Judge = Callable[[Sequence[str]], list[int]]


def _verdicts(model: EmotionJudge, texts: Sequence[str]) -> list[int]:
    return predict(texts, lambda batch: model(batch).argmax(-1), len, size=64).tolist()


def load_judge(run: Run) -> Judge:
    return partial(_verdicts, run.load("judge", EmotionJudge(run.preset.judge)))


def judge(run: Run) -> Figures:
    model, vocabulary = EmotionJudge(run.preset.judge), run.vocabulary()
    train, valid = (
        [("".join(vocabulary.words(tokens)), label) for tokens, label in load_sentences(run, split)]
        for split in ("train", "valid")
    )
    # With the class frequencies added in training only, a rare emotion is judged like a common one.
    prior = log_counts((label for _, label in train), run.device)

    def loss(batch: list[tuple[str, int]]) -> Tensor:
        texts, labels = zip(*batch[own_rows()], strict=True)
        truth = torch.tensor(labels, device=run.device)
        return F.cross_entropy(model(list(texts)) + prior, truth, reduction="sum") / len(batch)

    fit(run, model, run.preset.judging, lambda _: train, loss, lambda example: len(example[0]))
    run.save_weights(model.state_dict())
    predicted, truth = _verdicts(model, [text for text, _ in valid]), [label for _, label in valid]
    return {"NLPCC accuracy": accuracy(predicted, truth), "NLPCC mean recall": mean_recall(predicted, truth)}
