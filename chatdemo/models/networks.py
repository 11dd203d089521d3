"""The five networks of a checkpoint set, and the sizes that build them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

from chatdemo.models.aicrs import Aicrs, AicrsConfig
from chatdemo.models.classifiers import ClassifierConfig, ContentDiscriminator, EmotionClassifier
from chatdemo.models.ecgan import EmotionGenerator
from chatdemo.models.seq2seq import Seq2SeqConfig
from chatdemo.models.topic import TopicConfig, TopicSeq2Seq


class Networks(NamedTuple):
    topic: TopicSeq2Seq
    aicrs: Aicrs
    generator: EmotionGenerator
    classifier: EmotionClassifier
    content: ContentDiscriminator


@dataclass(frozen=True)
class Architecture:
    seq2seq: Seq2SeqConfig
    topics: TopicConfig
    aicrs: AicrsConfig
    generator: Seq2SeqConfig
    classifier: ClassifierConfig
    content: ClassifierConfig

    @classmethod
    def from_dict(cls, sizes: dict[str, Any]) -> "Architecture":
        return cls(**{name: config(**sizes[name]) for name, config in get_type_hints(cls).items()})

    def build(self, vocabulary_size: int) -> Networks:
        return Networks(
            TopicSeq2Seq(vocabulary_size, self.seq2seq, self.topics),
            Aicrs(vocabulary_size, self.aicrs),
            EmotionGenerator(vocabulary_size, self.generator),
            EmotionClassifier(vocabulary_size, self.classifier),
            ContentDiscriminator(vocabulary_size, self.content),
        )
