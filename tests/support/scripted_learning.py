"""Stand-ins for a model that reads for facts, and for the checker. They know only very plain English."""

import json
import re

from psyche.learning import exam
from psyche.learning.checker.requests import Inference, Rating
from psyche.mnemosyne import keywords
from psyche.text import sentences
from psyche.types.knowledge import Trust

_OF_THE_USER = re.compile(r"(?i)(i|my|we)\b.*[^?]$")
_ASIDE = re.compile(r"^\w+, ")
_PASSING = re.compile(r"(?i)\b(today|tonight|tired|need|happy|terrified)\b")
_HOME = re.compile(r"I (?:live in|moved to) ([A-Z]\w+)")
_SUBJECTS = {"home": "live in|moved to", "health": "allerg", "work": "work|teach", "people": "^My"}


def fact(text, quote=None, **fields):
    """One fact of a model's answer."""
    usual = {"quote": quote or text, "fact": text, "lasts": True, "kind": "fact", "subject": subject_of(text)}
    if home := _HOME.match(text):
        usual["about"] = about("place", "home", home[1])
    return usual | fields


def about(kind, relation, name=""):
    return {"type": kind, "relation": relation, "name": name}


def subject_of(text):
    return next((subject for subject, cue in _SUBJECTS.items() if re.search(cue, text)), "other")


def lasts(sentence):
    return bool(_OF_THE_USER.match(sentence)) and not _PASSING.search(sentence)


def is_a_move(earlier, later):
    homes = [_HOME.match(text) for text in (earlier, later)]
    return all(homes) and homes[0][1] != homes[1][1]


def says_all_of(text, other):
    return set(keywords.spelled(other)) <= set(keywords.spelled(text))


def plain_reading(request):
    """Every sentence that begins with "I" or "My" is a fact."""
    lines = request.rpartition("\nRead:\n")[2].splitlines()
    texts = [json.loads(line.removeprefix("User: ")) for line in lines if line.startswith("User: ")]
    said = ((_ASIDE.sub("", sentence), sentence) for text in texts for sentence in sentences(text))
    return [fact(text, quote) for text, quote in said if lasts(text)]


def plain_comparison(earlier, later):
    if is_a_move(earlier, later):
        return "replaces"
    if says_all_of(earlier, later) or (_HOME.fullmatch(earlier[:-1]) and _HOME.fullmatch(later[:-1])):
        return "same"
    return "refines" if says_all_of(later, earlier) else "unrelated"


def compared(request):
    return [json.loads(line.partition(": ")[2]) for line in request.splitlines()[1:3]]


def exam_answer(request, trust):
    """None if this is no question of the exam's. It is right if the model is to earn that much trust."""
    for level, questions in exam.questions().items():
        for question in questions:
            if level == Trust.CHECKED and request == question.read[0]:
                answer = {"facts": question.has}
            elif question.read and request.endswith("\n".join(["2031", "Read:", *question.read])):
                answer = {"facts": [fact(word) for word in question.has]}
            elif question.compare and request.startswith("COMPARE") and compared(request) == question.compare:
                answer = {"bearing": question.bearing}
            else:
                continue
            return json.dumps(answer) if trust >= level else "?"
    return None


class ScriptedChecker:
    def __init__(self):
        self.failed = False
        self.clashes = set()
        """Sets of two texts that contradict each other."""
        self.foreign = set()
        """The texts that are not English."""

    async def start(self):
        pass

    def release(self):
        pass

    async def close(self):
        pass

    async def rate(self, texts):
        return [Rating(float(lasts(text)), subject_of(text), text not in self.foreign) for text in texts]

    async def infer(self, premise, hypothesis):
        clash = is_a_move(premise, hypothesis) or frozenset((premise, hypothesis)) in self.clashes
        return Inference(float(says_all_of(premise, hypothesis) and not clash), float(clash))

    async def nearness(self, text, others):
        return [0.7 + 0.3 * keywords.overlap(text, other) for other in others]
