"""Does the emotion classifier beat its own halves?"""

from torch import nn

from chatdemo.evaluation.measures import classification_measures
from chatdemo.models.ablations import BiGruClassifier, CnnClassifier
from chatdemo.training.classifier import classify, fit_classifier, load_classifier, load_sentences
from chatdemo.training.run import Figures, Run
from chatdemo.training.studies import record


def study_classifier(run: Run) -> Figures:
    models: dict[str, nn.Module] = {}
    for name, variant in (("CNN alone", CnnClassifier), ("BiGRU alone", BiGruClassifier)):
        models[name] = variant(len(run.vocabulary()), run.preset.classifier)
        fit_classifier(run, models[name], name)
    models["CNN + BiGRU + attention"] = load_classifier(run)

    test = load_sentences(run, "test")
    texts, truth = [tokens for tokens, _ in test], [label for _, label in test]
    table = {name: classification_measures(classify(model, texts), truth) for name, model in models.items()}
    return record(run, {"The classifier's ablations, on NLPCC": table})
