"""Stage 1 of the topic seq2seq, without topics: first on real chat, then on the everyday set."""

from functools import partial

from torch import Tensor

from chatdemo.models.seq2seq import Seq2Seq
from chatdemo.training.loop import fit
from chatdemo.training.pairs import (
    Pair, all_pairs, blank_some, chat_pairs, likelihood_loss, message_length, perplexity, tensors,
)
from chatdemo.training.run import Figures, Run


def seq2seq_chat(run: Run) -> Figures:
    vocabulary = run.vocabulary()
    model = Seq2Seq(len(vocabulary), run.preset.seq2seq)
    run.initialise(model.encoder.embedding)
    pairs = chat_pairs(run.groups("corpus", "dialogues-train").groups)

    def log_probs(batch: list[Pair]) -> Tensor:
        return model(*tensors(batch, run.device))

    fit(run, model, run.preset.seq2seq_chat, partial(blank_some, pairs), partial(likelihood_loss, log_probs), message_length)
    run.save_weights(model.state_dict())
    valid = all_pairs(run.groups("corpus", "dialogues-valid").groups[: run.preset.validation_size])
    return {"chat perplexity": perplexity(log_probs, valid, vocabulary)}
