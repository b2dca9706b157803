"""The greetings that the model has worded ahead. Each is deleted with what it is about."""

from psyche.mnemosyne.database.connection import Database


class Greetings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, source_id: str, request: str) -> str | None:
        """None if the model has not been asked, and empty if its words could not be used."""
        text: str | None = self._database.value(
            "SELECT text FROM greetings WHERE source_id = ? AND request = ?", source_id, request
        )
        return text

    def save(self, source_id: str, request: str, text: str) -> None:
        """Does nothing if the source was forgotten while the model wrote."""
        self._database.run(
            """INSERT OR REPLACE INTO greetings (source_id, request, text)
               SELECT id, ?, ? FROM records WHERE id = ?""",
            request,
            text,
            source_id,
        )
