"""Train the built-in extractor's classifier, and print its cross-validated accuracy.

python scripts/train_distiller.py    # needs scikit-learn and the `semantic` extra
"""

import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from agentmem_cli.distill import classifier
from agentmem_cli.index.embeddings import DEFAULT_MODEL, LocalModel, download
from agentmem_cli.index.stopwords import STOPWORDS

EXAMPLES = Path(__file__).with_name("distiller_examples.txt")
CUE_SCALE = 2  # a cue stands for many words, so it is held back less
VECTOR_SCALE = 5  # a unit vector's parts are small beside features of 0 or 1


def examples():
    keep = True
    for line in EXAMPLES.read_text(encoding="utf-8").splitlines():
        if line in ("[keep]", "[drop]"):
            keep = line == "[keep]"
        elif line and not line.startswith("#"):
            yield from ((sentence, keep) for sentence in line.split(" | "))


def run_on(labelled):
    """People string clauses together. Without such examples, length alone would look like worth."""
    chance = random.Random(0)
    english = [(sentence, keep) for sentence, keep in labelled if classifier.is_english(sentence)]
    dropped = [sentence for sentence, keep in english if not keep]
    return [(f"{sentence}, {chance.choice(dropped)}", keep) for sentence, keep in english if chance.random() < 0.4]


def fit(name, rows, labels, written):
    """The accuracy is that on the first `written` rows alone, since the rest are made from them."""
    model = LogisticRegression(C=0.4, max_iter=2000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    print(f"{name}: {cross_val_score(model, rows[:written], labels[:written], cv=folds).mean():.3f} of {written}")
    return model.fit(rows, labels)


def scale(name):
    return CUE_SCALE if name.startswith("cue:") and "+" not in name else 1


def weights(model, names):
    pairs = zip(["", *names], [model.intercept_[0], *model.coef_[0]], strict=False)
    return {name: round(float(weight) * scale(name), 2) for name, weight in pairs if not name or abs(weight) >= 0.02}


def main():
    labelled = list(examples())
    sentences, labels = zip(*labelled, *run_on(labelled), strict=True)
    counts = Counter(word for sentence, _ in labelled for word in set(classifier.shapes(sentence)))
    vocabulary = frozenset(word for word, count in counts.items() if count > 1)
    found = [classifier.features(sentence, vocabulary) for sentence in sentences]
    seen = Counter(name for names in found[: len(labelled)] for name in names)
    vectorizer = DictVectorizer(sparse=False)
    rows = vectorizer.fit_transform([{name: scale(name) for name in names if seen[name] > 1} for names in found])
    vectors = LocalModel(download(DEFAULT_MODEL)).embed(sentences) * VECTOR_SCALE
    names = vectorizer.feature_names_
    alone = fit("words", rows, labels, len(labelled))
    together = fit("words and vectors", np.hstack([rows, vectors]), labels, len(labelled))
    lower_case = {word for sentence in sentences for word in re.findall(r"(?<!\S)[a-z]+(?![\w/.-])", sentence)}
    model = {
        "embeddings": DEFAULT_MODEL,
        "vocabulary": " ".join(sorted(vocabulary)),
        "ordinary": " ".join(sorted(lower_case.union(*STOPWORDS.values()))),
        "words": weights(alone, names),
        "words_with_vector": weights(together, names),
        "vector": [round(float(weight) * VECTOR_SCALE, 3) for weight in together.coef_[0][len(names) :]],
    }
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in model.items())
    classifier.WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
