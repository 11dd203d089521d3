"""The emotion classifier against a linear baseline, and EC-GAN's control of emotion."""

from collections.abc import Callable, Sequence
from functools import partial

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tqdm import tqdm

from chatdemo.bots.demo import Demo
from chatdemo.bots.messages import MAX_CHARACTERS
from chatdemo.corpus.splits import Labelled
from chatdemo.emotions import EMOTIONS
from chatdemo.evaluation.classification import accuracy, mean_recall
from chatdemo.evaluation.intervals import Table, estimate


def _on_pairs(metric: Callable[[Sequence[int], Sequence[int]], float], pairs: list[tuple[int, int]]) -> float:
    return metric([guess for guess, _ in pairs], [label for _, label in pairs])


def classifier_table(demo: Demo, train: Sequence[Labelled], test: Sequence[Labelled]) -> Table:
    svm = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True),
        LinearSVC(C=0.3, random_state=0),
    )
    svm.fit([text for text, _ in train], [label for _, label in train])
    texts, truth = [text[-MAX_CHARACTERS:] for text, _ in test], [label for _, label in test]
    predictions = {
        "character n-gram SVM": svm.predict(texts).tolist(),
        "CNN + BiGRU + attention": [EMOTIONS.index(name) for name in demo.classify_emotion(texts)],
    }
    return {
        name: {
            measure: estimate(list(zip(predicted, truth, strict=True)), partial(_on_pairs, metric))
            for measure, metric in (("accuracy", accuracy), ("mean recall", mean_recall))
        }
        for name, predicted in predictions.items()
    }


def control_table(demo: Demo, messages: Sequence[str]) -> Table:
    """The verdict is the reward classifier's, which flatters the generator that was trained to please it."""
    table: Table = {}
    for emotion in EMOTIONS[1:]:
        replies = [demo.ecgan.reply(message, emotion).text for message in tqdm(messages, emotion)]
        table[emotion] = {
            "accuracy by the reward classifier": estimate(
                [name == emotion for name in demo.classify_emotion(replies)]
            ),
            "distinct replies": estimate(replies, lambda sample: len(set(sample)) / len(sample)),
        }
    return table
