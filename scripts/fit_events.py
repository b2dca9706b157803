"""Fits the classifier that spots events, and writes it into the package. See docs/agenda.md.

Run it again after changing the examples, or the phrases that count as dates.
"""

import json
from datetime import datetime
from functools import partial
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from psyche.mnemosyne.agenda.classifier import BIAS, LABELS, WEIGHTS, terms

EXAMPLES = Path(__file__).with_name("event_training.tsv")
"""Clauses with words of time in them. They are model-written and model-labelled."""

_SAID_AT = datetime(2026, 7, 22, 12).astimezone()
_SHARPNESS = 30.0


def main() -> None:
    rows = [line.split("\t") for line in EXAMPLES.read_text(encoding="utf-8").splitlines()]
    places = {str(label): place for place, label in enumerate(LABELS)}
    counter = CountVectorizer(analyzer=partial(terms, said_at=_SAID_AT))
    counts = counter.fit_transform(text for _, text in rows)
    names = counter.get_feature_names_out()
    # A pair of words that is seen only once says little, and would treble the file.
    kept = (counts.getnnz(axis=0) > 1) | [" " not in name for name in names]
    model = LogisticRegression(C=_SHARPNESS, max_iter=1000)
    model.fit(normalize(counts)[:, kept], [places[label] for label, _ in rows])
    weights = dict(zip(names[kept], model.coef_.T.round(2).tolist(), strict=True))
    weights[BIAS] = model.intercept_.round(2).tolist()
    text = json.dumps(weights, ensure_ascii=False, separators=(",", ":"))
    Path(str(WEIGHTS)).write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
