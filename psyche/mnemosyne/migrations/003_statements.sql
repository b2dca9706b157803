-- Adds the statements that unasked recall searches, and the user's say in the profile.

-- A sentence in which the user tells something of themselves. Like passages, statements are an index: they are
-- never exported, and can always be found again.
CREATE TABLE statements (
    id         INTEGER PRIMARY KEY AUTOINCREMENT, -- never used twice, since the worker may still hold a removed one
    passage_id INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    start      INTEGER NOT NULL,                  -- in the text of the passage's memory
    stop       INTEGER NOT NULL,
    weight     REAL NOT NULL,                     -- how surely it is worth bearing in mind, from 0 to 1
    vector     BLOB NOT NULL                      -- little-endian float16, centred and of unit length
) STRICT;
CREATE INDEX statements_by_passage ON statements (passage_id);

-- It has one row.
CREATE TABLE statement_progress (
    embedder       TEXT,             -- what made the statements; null until there has been one
    backfill_below INTEGER NOT NULL, -- passages with a lower id are older than that embedder, and still unread
    warned         INTEGER NOT NULL  -- whether the user has been told that it cannot read their language
) STRICT;
INSERT INTO statement_progress SELECT NULL, coalesce(max(id), 0) + 1, 0 FROM passages;

-- New passages that have yet to be read for statements.
CREATE TABLE statement_backlog (passage_id INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE) STRICT;
CREATE TRIGGER passage_added AFTER INSERT ON passages
WHEN EXISTS (SELECT 1 FROM messages WHERE id = new.memory_id AND role = 'user')
  OR EXISTS (SELECT 1 FROM facts WHERE id = new.memory_id) BEGIN
    INSERT INTO statement_backlog VALUES (new.id);
END;

-- The facts that the user has put in the profile, or taken out of it.
CREATE TABLE profile_choices (
    fact_id TEXT PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    shown   INTEGER NOT NULL
) STRICT;

-- Whether the prompt says that some of a summary has changed since. It is frozen with the rest of the prompt.
ALTER TABLE context_summaries ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
