"""Train the built-in extractor's classifier, and write its weights. It needs scikit-learn.

python -m scripts.train_distiller REAL_SESSIONS [--leave-out PROJECT]

The wording model learns from scripts/sentences, and the context model from the labelled real conversations.
"""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from agentmem_cli.capture import prompt_templates
from agentmem_cli.distill.builtin import classifier, extractor, verdicts, wording
from agentmem_cli.distill.builtin.habits import Habits
from agentmem_cli.distill.pending import sources_in
from benchmarks import real_sessions

SENTENCES = Path(__file__).with_name("sentences")
ROLES = ("user", "assistant")
CUE_SCALE = 2  # a cue stands for many words, so it is held back less
WORDING_FREEDOM, CONTEXT_FREEDOM = 0.3, 0.5  # scikit-learn's C: the less, the nearer to zero each weight is held
CREDIT = "Trained in part on conversations in entireio/cli, ClusterCockpit/cc-backend and obsessiondb/chkit (MIT)."


def invented(role):
    """Each sentence as the extractor would word it, and whether it is to be kept."""
    for label in ("keep", "drop"):
        for line in (SENTENCES / f"{role}-{label}.txt").read_text(encoding="utf-8").splitlines():
            if text := wording.tidy(line):
                yield wording.finish(text), label == "keep"


def fit(rows, labels, inverse_strength):
    vectorizer = DictVectorizer()
    model = LogisticRegression(C=inverse_strength, max_iter=2000).fit(vectorizer.fit_transform(rows), labels)
    weights = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    return {"": float(model.intercept_[0])} | weights


def rounded(weights):
    return {name: round(float(weight), 2) for name, weight in weights.items() if not name or abs(weight) >= 0.03}


def scale(feature):
    return CUE_SCALE if feature.startswith("cue:") else 1


def wording_model():
    examples = {role: list(invented(role)) for role in ROLES}
    counts = Counter(word for role in ROLES for text, _ in examples[role] for word in set(classifier.shapes(text)))
    vocabulary = frozenset(word for word, count in counts.items() if count > 2)
    weights = {}
    for role in ROLES:
        found = [classifier.features(text, vocabulary) for text, _ in examples[role]]
        seen = Counter(feature for features in found for feature in features)
        rows = [{feature: scale(feature) for feature in features if seen[feature] > 1} for features in found]
        fitted = fit(rows, [keep for _, keep in examples[role]], WORDING_FREEDOM)
        weights[role] = rounded({feature: weight * scale(feature) for feature, weight in fitted.items()})
    return classifier.Classifier(vocabulary, weights, {})


def labelled_statements(engineer, memory):
    """Each statement that the classifier would be asked about, and whether it states a labelled fact."""
    templates = prompt_templates.find(memory.workspace)
    sessions = memory.list(kinds="session")
    sources = [source for session in sessions for source in sources_in(session, lambda _: True, templates)]
    habits = Habits()
    for source in sorted(sources, key=lambda source: source.time_of(source.turns[0])):
        for statement in extractor.statements_in(source, habits):
            if statement.role == "user" and not statement.is_announced and not verdicts.is_errand(statement):
                yield statement, bool(engineer.labels_of(statement.text, statement.evidence))


def with_context(model, statements):
    rows = [model.context_features(statement) for statement, _ in statements]
    return replace(model, context=rounded(fit(rows, [keep for _, keep in statements], CONTEXT_FREEDOM)))


def save(model):
    saved = {"credit": CREDIT, "context": model.context, "wording": model.wording}
    saved["vocabulary"] = " ".join(sorted(model.vocabulary))
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in saved.items()]
    classifier.WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--leave-out", metavar="PROJECT", help="train without this project's conversations")
    options = parser.parse_args()
    statements = []
    with tempfile.TemporaryDirectory() as scratch:
        for engineer in real_sessions.engineers(options.data, Path(scratch)):
            if engineer.project != options.leave_out:
                statements += labelled_statements(engineer, engineer.imported(Path(scratch)))
    save(with_context(wording_model(), statements))


if __name__ == "__main__":
    main()
