"""The emotion classifier against its baselines, and EC-GAN's control of emotion."""

from collections.abc import Callable, Mapping, Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tqdm import tqdm

from chatdemo.bots.demo import Demo
from chatdemo.bots.messages import MAX_CHARACTERS
from chatdemo.corpus.splits import Labelled
from chatdemo.emotions import EMOTIONS
from chatdemo.evaluation.generation import distinct_share
from chatdemo.evaluation.intervals import Table, estimate
from chatdemo.evaluation.measures import classification_measures
from chatdemo.text.stock import is_generic
from chatdemo.text.tokens import segment

Classifiers = Mapping[str, Callable[[Sequence[str]], list[int]]]


def reward_classifier(demo: Demo, texts: Sequence[str]) -> list[int]:
    return [EMOTIONS.index(name) for name in demo.classify_emotion(texts)]


def classifier_table(classifiers: Classifiers, train: Sequence[Labelled], test: Sequence[Labelled]) -> Table:
    svm = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True),
        LinearSVC(C=0.3, random_state=0),
    )
    svm.fit([text for text, _ in train], [label for _, label in train])
    texts, truth = [text[-MAX_CHARACTERS:] for text, _ in test], [label for _, label in test]
    return {
        name: classification_measures(classify(texts), truth)
        for name, classify in {"character n-gram SVM": svm.predict, **classifiers}.items()
    }


def control_table(demo: Demo, classifiers: Classifiers, messages: Sequence[str]) -> Table:
    """How often each classifier hears the emotion that was asked for."""
    rows = {
        name: [demo.ecgan.reply(message, name).text for message in tqdm(messages, name)]
        for name in EMOTIONS
        if name != "other"
    }
    hits = {
        source: {
            name: [label == EMOTIONS.index(name) for label in classify(texts)] for name, texts in rows.items()
        }
        for source, classify in classifiers.items()
    }
    table: Table = {}
    for title, names in {**{name: [name] for name in rows}, "all five": list(rows)}.items():
        texts = [text for name in names for text in rows[name]]
        table[title] = {
            **{
                f"emotion by the {source}": estimate([hit for name in names for hit in heard[name]])
                for source, heard in hits.items()
            },
            "distinct replies": estimate(texts, distinct_share),
            "generic": estimate([is_generic(text, segment(text)) for text in texts]),
        }
    return table
