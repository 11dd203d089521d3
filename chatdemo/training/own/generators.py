"""The two generators on an own corpus."""

from functools import partial

from chatdemo.models.ecgan import EmotionGenerator
from chatdemo.models.seq2seq import Seq2Seq
from chatdemo.training.ecgan import fit_likelihood
from chatdemo.training.loop import fit
from chatdemo.training.mixtures import mixture
from chatdemo.training.own.base import inherit
from chatdemo.training.pairs import likelihood_loss, message_length, scorer
from chatdemo.training.run import Figures, Run
from chatdemo.training.seq2seq import perplexities
from chatdemo.training.topic import new_model


def seq2seq(run: Run) -> Figures:
    """Stage 1 of the topic seq2seq, from scratch."""
    model = Seq2Seq(len(run.vocabulary()), run.preset.seq2seq)
    run.initialise(model.encoder.embedding)
    loss = partial(likelihood_loss, scorer(model))
    fit(run, model, run.preset.seq2seq_everyday, mixture(run, [1], 0), loss, message_length)
    run.save_weights(model.state_dict())
    return perplexities(run, scorer(model))


def tune_topic(run: Run) -> Figures:
    """The encoder learns too, unlike in stage 3: it holds the new tokens' embeddings."""
    model = inherit(run, "topic", new_model(run))
    before = {f"{name} before": value for name, value in perplexities(run, scorer(model)).items()}
    model.autoencoder.requires_grad_(False)
    fit(
        run,
        model,
        run.preset.topic,
        mixture(run, [1], 0),
        partial(likelihood_loss, scorer(model)),
        message_length,
    )
    run.save_weights(model.state_dict())
    return before | perplexities(run, scorer(model))


def tune_generator(run: Run) -> Figures:
    return fit_likelihood(
        run, inherit(run, "generator", EmotionGenerator(len(run.vocabulary()), run.preset.generator))
    )
