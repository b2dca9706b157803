"""LoCoMo's conversations as Psyche's import lines, and its questions."""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

_AGREEMENT = {
    "does(?= I| you)": "do",
    "has(?= I| you)": "have",
    "was you": "were you",
    "is you": "are you",
    "is I": "am I",
}


def samples(path: str) -> list[dict]:
    return json.loads(Path(path).read_bytes())


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("locomo", type=samples, help="locomo10.json, from github.com/snap-research/locomo")
    return parser


def lines(conversation: dict, *, first_person: bool = False) -> Iterator[dict]:
    sessions = (key for key in conversation if re.fullmatch(r"session_\d+", key))
    for session in sorted(sessions, key=lambda key: int(key.split("_")[1])):
        time = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").astimezone()
        for turn in conversation[session]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            line = {"id": turn["dia_id"], "episode": session, "content": turn["text"] + photo}
            if first_person:
                line["role"] = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
            else:
                line |= {"role": "user", "name": turn["speaker"]}
            yield line | {"created_at": time.isoformat()}


def questions(sample: dict) -> Iterator[tuple[str, set[str]]]:
    known = {line["id"] for line in lines(sample["conversation"])}
    for item in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(item.get("evidence", ())))) & known
        if item["category"] <= 4 and evidence:
            yield item["question"], evidence


def in_first_person(question: str, conversation: dict) -> str:
    for name, subject, possessive in (
        (conversation["speaker_a"], "I", "my"),
        (conversation["speaker_b"], "you", "your"),
    ):
        question = re.sub(rf"\b{name}\b", subject, re.sub(rf"\b{name}['’]s?(?!\w)", possessive, question))
    for wrong, right in _AGREEMENT.items():
        question = re.sub(rf"\b{wrong}\b", right, question)
    return question
