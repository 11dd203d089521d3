"""Can a linear model read a dialogue's labelled topic from the topic units?"""

from collections.abc import Sequence

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from chatdemo.bots.demo import Demo
from chatdemo.corpus.readers import Dialogue
from chatdemo.evaluation.intervals import Table
from chatdemo.evaluation.measures import classification_measures


def probe_table(demo: Demo, dialogues: Sequence[tuple[int, Dialogue]]) -> Table:
    """Five-fold cross-validation. A dialogue's units are the mean of its turns'."""
    labels, texts = [label for label, _ in dialogues], [" ".join(turns) for _, turns in dialogues]
    units = np.stack([demo.topic.topics(turns).mean(0) for _, turns in dialogues])
    probes = {
        "commonest topic": (DummyClassifier(), units),
        "topic units": (make_pipeline(StandardScaler(), LogisticRegression(C=0.05, max_iter=1000)), units),
        "character n-grams": (
            make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 2)), LinearSVC(random_state=0)),
            texts,
        ),
    }
    folds = KFold(5, shuffle=True, random_state=0)
    return {
        name: classification_measures(cross_val_predict(probe, features, labels, cv=folds).tolist(), labels)
        for name, (probe, features) in probes.items()
    }
