from functools import partial
from itertools import pairwise, product

import pytest
import torch

from chatdemo.decoding.beam import beam_search
from chatdemo.decoding.controls import Rules, guided
from chatdemo.decoding.sampling import complete
from chatdemo.models.seq2seq import Seq2Seq, Seq2SeqConfig
from chatdemo.text.vocabulary import BOS, EOS, PAD

SIZE = 14


def mask(*tokens):
    return torch.zeros(SIZE, dtype=torch.bool).index_fill(0, torch.tensor(tokens, dtype=torch.long), True)


def no_padding(_tokens, scores):
    return scores.masked_fill(mask(PAD), -torch.inf)


@pytest.fixture(params=range(4))
def network(request):
    """A random network with strong opinions, a source, and its step function and first state."""
    torch.manual_seed(request.param)
    model = Seq2Seq(SIZE, Seq2SeqConfig(8, 12, 6)).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(std=0.6)
    source = torch.randint(9, SIZE, (1, 5))
    encoded = model.encoder(source)
    return model, source, partial(model.step, memory=model.remember(encoded)), encoded.state


def test_beam_one_equals_greedy(network):
    _, _, step, state = network
    (best,) = beam_search(step, state, BOS, 1, 8, no_padding)
    greedy = complete(step, state, torch.tensor([[BOS]]), 9, greedy=True)[0, 1:].tolist()
    assert best.tokens == [token for token in greedy if token != EOS]


@pytest.mark.parametrize("width", [1, 3, 10])
def test_each_hypothesis_has_its_own_probability_and_attention(network, width):
    model, source, step, start = network
    hypotheses = beam_search(step, start, BOS, width, 6, no_padding)
    assert len({tuple(hypothesis.tokens) for hypothesis in hypotheses}) == width
    assert all(a.score >= b.score for a, b in pairwise(hypotheses))
    for tokens, score, attention in hypotheses:
        assert score == pytest.approx(
            model(source, torch.tensor([[BOS, *tokens, EOS]])).sum().item(), abs=1e-4
        )
        assert attention.shape == (len(tokens), 5)
        state = start
        for previous, row in zip([BOS, *tokens], attention, strict=False):
            _, state, weights = step(torch.tensor([previous]), state)
            torch.testing.assert_close(row, weights[0])


def test_a_wide_beam_finds_the_likeliest_reply(network):
    model, source, step, state = network
    words = [token for token in range(SIZE) if token not in (PAD, EOS)]
    replies = [list(reply) for length in range(3) for reply in product(words, repeat=length)]
    best = max(replies, key=lambda reply: model(source, torch.tensor([[BOS, *reply, EOS]])).sum())
    assert beam_search(step, state, BOS, 200, 2, no_padding)[0].tokens == best


def test_rules_hold_in_every_hypothesis(network):
    _, _, step, state = network
    rules = Rules(
        mask(PAD, 9),
        marks=mask(10, 11),
        unfinished=mask(10),
        max_length=12,
        min_length=3,
        repetition_penalty=0.1,
    )
    for tokens, _, _ in beam_search(step, state, BOS, 10, 12, rules):
        pairs = list(pairwise(tokens))
        assert len(tokens) >= 3 and 9 not in tokens and tokens[0] not in (10, 11) and tokens[-1] != 10
        assert len(set(pairs)) == len(pairs)
        assert not set(pairs) & set(product((10, 11), repeat=2))


def test_guidance_prefers_what_the_message_makes_likelier():
    table = torch.tensor([[0.5, 0.4, 0.0999, 1e-4], [0.8, 0.1, 0.1, 1e-30]]).log()

    def step(tokens, state):
        return table[state], state, torch.ones(len(tokens), 1)

    scores, _, _ = guided(step, [1.0])(torch.tensor([0]), torch.tensor([[0, 1]]))
    assert scores.argmax() == 1  # not 0, the stock token, nor 3, which is only less absurd


def test_sampling_follows_the_distribution_and_keeps_prefixes():
    chances = torch.tensor([0, 0, 0, 0.2, 0.5, 0.3])

    def step(tokens, state):
        return chances.log().repeat(len(tokens), 1), state, state

    prefixes = torch.tensor([[BOS, 5, 4]] + [[BOS, PAD, PAD]] * 4000)
    replies = complete(step, torch.zeros(len(prefixes)), prefixes, 5)
    assert replies[0, :3].tolist() == [BOS, 5, 4]
    torch.testing.assert_close(replies[1:, 1].bincount() / 4000, chances, atol=0.03, rtol=0)
    assert (replies[replies[:, 1] == EOS, 2:] == PAD).all()
