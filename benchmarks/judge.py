"""Judging by meaning whether a learned fact says what a label does."""

import functools

from sentence_transformers import CrossEncoder

MODEL = "cross-encoder/nli-deberta-v3-base"
"""Larger than the model that Psyche checks its own facts with."""


@functools.cache
def _model() -> CrossEncoder:
    return CrossEncoder(MODEL, device="cpu")


@functools.cache
def entails(premise: str, hypothesis: str) -> bool:
    (scores,) = _model().predict([(premise, hypothesis)], apply_softmax=True, show_progress_bar=False)
    return bool(scores[_model().config.label2id["entailment"]] >= 0.5)


def score(life: dict, facts: list[dict]) -> dict[str, list[bool]]:
    """Labels' key words pick the pairs worth judging. Outside English they are all there is to go by."""

    def says(text: str, label: dict, *, or_less: bool = False) -> bool:
        if not any(key in text.lower() for key in label["keys"]):
            return False
        if life["language"] != "en":
            return True
        return entails(text, label["text"]) or (or_less and entails(label["text"], text))

    def is_true(text: str) -> bool:
        return any(says(text, label, or_less=True) for label in (*life["facts"], *life["allowed"]))

    def is_false(text: str) -> bool:
        return any(says(text, label) for label in life["false"]) and (
            life["language"] == "en" or not is_true(text)
        )

    held = [fact["text"] for fact in facts if fact["status"] in ("current", "doubted")]
    replaced = [fact["text"] for fact in facts if fact["status"] == "superseded"]
    recalled = [any(says(text, label) for text in held) for label in life["facts"]]
    return {
        "Recall": recalled,
        "Precision": [is_true(text) and not is_false(text) for text in held],
        "False facts": [is_false(text) for text in held],
        "True facts wrongly replaced": [
            not found and any(says(text, label) and not is_false(text) for text in replaced)
            for label, found in zip(life["facts"], recalled, strict=True)
        ],
    }
