"""AICRS and the emotion classifier with parts taken away. Only the studies use them."""

import torch
from torch import Tensor, nn

from chatdemo.emotions import EMOTIONS
from chatdemo.models.aicrs import Aicrs, Side
from chatdemo.models.classifiers import ClassifierConfig, WordConvolution
from chatdemo.models.layers import max_pool, mean_pool, run_gru
from chatdemo.text.vocabulary import PAD


class WholeAicrs(Aicrs):
    """Without the added similarity, which would hide what the paper's parts contribute."""

    def match(self, context: Side, reply: Side) -> Tensor:
        return self._head(context, reply)


class ResidualAicrs(WholeAicrs):
    def _bridge(self, matched: Tensor, mask: Tensor) -> Tensor:
        return matched + self._self_attend(matched, mask)


class CrossAttentionAicrs(WholeAicrs):
    def _bridge(self, matched: Tensor, mask: Tensor) -> Tensor:
        return matched


class BiGruAicrs(CrossAttentionAicrs):
    def _cross_attend(self, side: Side, other: Side) -> Tensor:
        """Neither side sees the other before pooling."""
        a = side.states
        blank = a.new_zeros(*a.shape[:2], 3 * a.size(2) + 1)
        return self.compare(torch.cat([a, blank], -1))


class CnnClassifier(nn.Module):
    def __init__(self, vocabulary_size: int, config: ClassifierConfig) -> None:
        super().__init__()
        self.cnn = WordConvolution(vocabulary_size, config)
        self.output = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(self.cnn.size, len(EMOTIONS)))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.output(max_pool(self.cnn(tokens), tokens != PAD))


class BiGruClassifier(nn.Module):
    def __init__(self, vocabulary_size: int, config: ClassifierConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, config.embedding)
        self.dropout = nn.Dropout(config.dropout)
        self.gru = nn.GRU(config.embedding, config.hidden, bidirectional=True)
        self.output = nn.Linear(2 * config.hidden, len(EMOTIONS))

    def forward(self, tokens: Tensor) -> Tensor:
        mask = tokens != PAD
        states = run_gru(self.gru, self.dropout(self.embedding(tokens)), mask)
        return self.output(self.dropout(mean_pool(states, mask)))
