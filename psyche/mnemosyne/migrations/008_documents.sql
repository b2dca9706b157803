-- Documents: the files that Psyche follows, and texts that were too long for the model's window.

-- A folder, or a single file, that the user has added. It is a record so that removing it reaches the backups too.
CREATE TABLE folders (
    id         TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    path       TEXT NOT NULL UNIQUE,
    diary      INTEGER NOT NULL, -- whether its notes are the user's own words
    created_at TEXT NOT NULL
) STRICT;
CREATE TRIGGER folder_added AFTER INSERT ON folders BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;

-- A document is either in a folder or came with a message.
CREATE TABLE documents (
    id         TEXT PRIMARY KEY,
    folder_id  TEXT REFERENCES folders ON DELETE CASCADE,
    message_id TEXT REFERENCES records ON DELETE CASCADE,
    path       TEXT NOT NULL,    -- absolute if it is in a folder, and otherwise as the user wrote it
    name       TEXT NOT NULL,    -- the path within the folder
    title      TEXT NOT NULL,
    labels     TEXT NOT NULL,    -- its tags and aliases, between spaces
    digest     TEXT NOT NULL,    -- a hash of its text, by which it is known after a rename
    created_at TEXT NOT NULL,
    dated      INTEGER NOT NULL  -- whether created_at is the day that it is about, and not just when it was saved
) STRICT;
CREATE INDEX documents_by_folder ON documents (folder_id);
CREATE INDEX documents_by_message ON documents (message_id) WHERE message_id NOT NULL;
CREATE INDEX documents_by_time ON documents (created_at);

-- Each is a memory. A passage of a diary is also a message of the user's, under the same id.
CREATE TABLE document_passages (
    id          TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    document_id TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    heading     TEXT NOT NULL,
    line        INTEGER, -- null in a PDF
    page        INTEGER, -- null except in a PDF
    text        TEXT NOT NULL
) STRICT;
CREATE INDEX document_passages_by_position ON document_passages (document_id, position);
CREATE TRIGGER document_passage_added AFTER INSERT ON document_passages BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER document_passage_removed AFTER DELETE ON document_passages BEGIN
    DELETE FROM records WHERE id = old.id;
END;

-- What the model is shown in place of a message, where a text is too long for its window.
CREATE TABLE abridgements (
    message_id TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    method     TEXT NOT NULL, -- 'parts' if passages are in the message's note, or 'whole' if all was worked through
    text       TEXT NOT NULL,
    source_id  TEXT NOT NULL REFERENCES records ON DELETE CASCADE -- the message that brought the text
) STRICT;
CREATE INDEX abridgements_by_source ON abridgements (source_id);

-- The rest can be made again, so it is never exported or backed up.

-- How each file was when it was last read to its end.
CREATE TABLE document_files (
    document_id TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    stamp       TEXT NOT NULL, -- its size and times
    problem     TEXT           -- why it could not be read
) STRICT;

-- Documents have an index of their own, so that no number of them changes how the user's words are ranked.
CREATE TABLE document_index (
    number     INTEGER PRIMARY KEY AUTOINCREMENT, -- never used twice, since a removed one may still be in memory
    passage_id TEXT NOT NULL UNIQUE REFERENCES document_passages ON DELETE CASCADE,
    embedder   TEXT,
    vector     BLOB -- little-endian float16, centred and of unit length
) STRICT;
CREATE INDEX document_index_unembedded ON document_index (number) WHERE vector IS NULL;
CREATE VIRTUAL TABLE document_words USING fts5 (labels, words, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER document_index_removed AFTER DELETE ON document_index BEGIN
    DELETE FROM document_words WHERE rowid = old.number;
END;

-- A long text is forgotten with the message that it came with, and a diary's passage is here as a message.
DROP VIEW forgettable;
CREATE VIEW forgettable AS
SELECT id, iif(status = 'discarded', 'discarded ', '') || iif(role = 'user', 'message', 'reply') AS kind,
       content AS text, created_at
FROM messages
UNION ALL SELECT id, 'summary', coalesce(title || ': ', '') || text, created_at FROM summaries
UNION ALL SELECT id, 'fact', text, created_at FROM facts
UNION ALL SELECT id, 'dream', text, created_at FROM dreams
UNION ALL SELECT id, kind, text, created_at FROM events
UNION ALL SELECT id, 'title', title, created_at FROM episodes WHERE title NOT NULL
UNION ALL SELECT passage.id, 'passage', name || iif(heading = '', '', ' › ') || heading || ': ' || text, created_at
FROM document_passages AS passage JOIN documents ON documents.id = document_id
WHERE folder_id NOT NULL AND NOT EXISTS (SELECT 1 FROM messages WHERE messages.id = passage.id);
