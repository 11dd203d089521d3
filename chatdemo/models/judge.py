"""The independent emotion judge: the lower layers of a pretrained BERT. It needs the `judge` extra."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from chatdemo.emotions import EMOTIONS
from chatdemo.errors import ChatdemoError
from chatdemo.models.layers import device_of

_MAX_TOKENS = 64


@dataclass(frozen=True)
class JudgeConfig:
    name: str = "google-bert/bert-base-chinese"  # on the Hugging Face Hub, or a folder
    layers: int = 6


class EmotionJudge(nn.Module):
    def __init__(self, config: JudgeConfig) -> None:
        super().__init__()
        try:
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except ImportError:
            raise ChatdemoError('The emotion judge needs transformers: pip install -e ".[judge]"') from None
        self._tokeniser = AutoTokenizer.from_pretrained(config.name)
        self.bert = AutoModelForSequenceClassification.from_pretrained(
            config.name, num_labels=len(EMOTIONS), num_hidden_layers=config.layers
        )
        self.bert.get_input_embeddings().requires_grad_(False)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Logits (B, 6)."""
        batch = self._tokeniser(
            list(texts), padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        return self.bert(**batch.to(device_of(self))).logits
