"""The trust that each model has earned in the exam for learning."""

from psyche.mnemosyne.database.connection import Database
from psyche.types.knowledge import Trust


class Exams:
    def __init__(self, database: Database) -> None:
        self._database = database

    def result(self, model: str, version: str) -> Trust | None:
        trust = self._database.value(
            "SELECT trust FROM exams WHERE model = ? AND version = ?", model, version
        )
        return None if trust is None else Trust(trust)

    def save(self, model: str, version: str, trust: Trust) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO exams (model, version, trust) VALUES (?, ?, ?)", model, version, trust
        )
