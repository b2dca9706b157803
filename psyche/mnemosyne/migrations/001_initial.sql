-- Times are ISO 8601 in UTC, at a fixed width, so they sort as text.

-- The three numbers are positions in the episode. Each only grows.
CREATE TABLE episodes (
    id            TEXT PRIMARY KEY,
    title         TEXT,
    created_at    TEXT NOT NULL,
    active_at     TEXT NOT NULL,
    imported      INTEGER NOT NULL DEFAULT 0, -- and not yet spoken in here, so never resumed unasked
    opened        INTEGER NOT NULL DEFAULT 0, -- its opening summaries are chosen, and frozen
    context_start INTEGER NOT NULL DEFAULT 0, -- messages before this are out of the prompt
    summarised_to INTEGER NOT NULL DEFAULT 0, -- messages before this need no summary
    recapped_to   INTEGER NOT NULL DEFAULT 0  -- summaries up to this have entered the prompt
) STRICT;
CREATE INDEX episodes_by_activity ON episodes (active_at);

CREATE TABLE messages (
    id         TEXT PRIMARY KEY,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    role       TEXT NOT NULL,
    name       TEXT,
    content    TEXT NOT NULL,
    thought    TEXT NOT NULL,
    status     TEXT NOT NULL,
    origin     TEXT NOT NULL,
    source_id  TEXT,
    created_at TEXT NOT NULL,
    importance REAL,                       -- its exchange's, from 0 to 1; null if that was never weighed
    important  INTEGER NOT NULL DEFAULT 0, -- it reached the threshold of the time
    remark     TEXT NOT NULL DEFAULT '',   -- what its note says of the mood, frozen like the rest
    streaming  INTEGER NOT NULL DEFAULT 0, -- still being written, so not yet in passages
    UNIQUE (episode_id, position)
) STRICT;
CREATE INDEX messages_streaming ON messages (id) WHERE streaming;
CREATE INDEX messages_by_time ON messages (created_at);

-- The names that imported messages were spoken under, so that a query can be checked for them.
CREATE TABLE speakers (name TEXT PRIMARY KEY) STRICT;
CREATE TRIGGER speaker_heard AFTER INSERT ON messages WHEN new.name NOT NULL BEGIN
    INSERT INTO speakers VALUES (new.name) ON CONFLICT DO NOTHING;
END;

CREATE TABLE attachments (
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    name       TEXT NOT NULL,
    text       TEXT NOT NULL,
    PRIMARY KEY (message_id, name)
) STRICT;

-- A result lives with its call, so a history can never hold one without the other.
CREATE TABLE tool_calls (
    id         TEXT PRIMARY KEY,
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    name       TEXT NOT NULL,
    arguments  TEXT NOT NULL, -- JSON
    fault      TEXT NOT NULL,
    outcome    TEXT,          -- null until it is reported, and then read as cancelled
    summary    TEXT,
    output     TEXT,
    seconds    REAL,
    shown      INTEGER        -- how many characters of the output fit the prompt
) STRICT;
CREATE INDEX tool_calls_by_message ON tool_calls (message_id);

CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    text       TEXT NOT NULL,
    created_at TEXT NOT NULL,
    importance REAL NOT NULL
) STRICT;

CREATE TABLE summaries (
    id         TEXT PRIMARY KEY,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    stop       INTEGER NOT NULL,
    text       TEXT NOT NULL,
    created_at TEXT NOT NULL
) STRICT;
CREATE INDEX summaries_by_episode ON summaries (episode_id, stop);
CREATE INDEX summaries_by_time ON summaries (created_at);

-- The summaries in an episode's prompt: its own, and those of earlier episodes that open it.
CREATE TABLE context_summaries (
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    summary_id TEXT NOT NULL REFERENCES summaries ON DELETE CASCADE,
    PRIMARY KEY (episode_id, summary_id)
) STRICT;

-- The note before a user's message. It holds references, so it loses whatever is forgotten.
CREATE TABLE notes (
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    memory_id  TEXT NOT NULL,
    start      INTEGER NOT NULL,
    stop       INTEGER NOT NULL,
    felt       TEXT, -- the user's emotion then, if it was strong
    PRIMARY KEY (message_id, memory_id)
) STRICT;
CREATE INDEX notes_by_memory ON notes (memory_id);

CREATE TABLE pins (memory_id TEXT PRIMARY KEY) STRICT;

-- What was read from a memory, and Psyche's mood then, which an imported one lacks.
CREATE TABLE appraisals (
    memory_id      TEXT PRIMARY KEY,
    valence        REAL NOT NULL,
    arousal        REAL NOT NULL,
    dominance      REAL NOT NULL,
    novelty        REAL NOT NULL,
    self_relevance REAL NOT NULL,
    emotion        TEXT NOT NULL,
    second_emotion TEXT NOT NULL,
    confidence     REAL NOT NULL,
    salience       REAL NOT NULL,
    provisional    INTEGER NOT NULL, -- to be read again once the memory is embedded
    mood_valence   REAL,
    mood_arousal   REAL
) STRICT;

-- The mood just after each thing that moved it. Between rows it drifts towards the temperament.
CREATE TABLE moods (
    id         TEXT PRIMARY KEY,
    valence    REAL NOT NULL,
    arousal    REAL NOT NULL,
    cause      TEXT NOT NULL,
    source_id  TEXT,
    created_at TEXT NOT NULL
) STRICT;

CREATE INDEX moods_by_time ON moods (created_at);

-- The ids of what was forgotten, so that an import does not bring it back.
CREATE TABLE tombstones (id TEXT PRIMARY KEY) STRICT;

CREATE TABLE dreams (
    id          TEXT PRIMARY KEY,
    text        TEXT NOT NULL,
    interrupted INTEGER NOT NULL,
    seconds     REAL NOT NULL,
    created_at  TEXT NOT NULL
) STRICT;
CREATE INDEX dreams_by_time ON dreams (created_at);

-- What each summary, fact, dream and reply was made from.
CREATE TABLE sources (
    derived_id TEXT NOT NULL,
    source_id  TEXT NOT NULL,
    PRIMARY KEY (derived_id, source_id)
) STRICT;
CREATE INDEX sources_by_source ON sources (source_id);

-- Everything that can be recalled. Dreams, thoughts and discarded messages never are.
CREATE VIEW memories AS
SELECT id, 'message' AS kind, content AS text, role, name, source_id, created_at,
       episode_id, origin, importance, important
FROM messages WHERE status != 'discarded'
UNION ALL
SELECT id, 'summary', text, NULL, NULL, NULL, created_at, episode_id, NULL, NULL, 0 FROM summaries
UNION ALL
SELECT id, 'fact', text, NULL, NULL, NULL, created_at, NULL, NULL, importance, 0 FROM facts;

-- Everything that can be forgotten.
CREATE VIEW traces AS
SELECT id, iif(status = 'discarded', 'discarded message', 'message') AS kind, content AS text, created_at
FROM messages
UNION ALL SELECT id, 'summary', text, created_at FROM summaries
UNION ALL SELECT id, 'fact', text, created_at FROM facts
UNION ALL SELECT id, 'dream', text, created_at FROM dreams
UNION ALL SELECT id, 'title', title, created_at FROM episodes WHERE title NOT NULL;

-- A memory is searched in short passages. Ids are never reused, so the index can follow by id.
CREATE TABLE passages (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id TEXT NOT NULL,
    start     INTEGER NOT NULL,
    stop      INTEGER NOT NULL
) STRICT;
CREATE INDEX passages_by_memory ON passages (memory_id);

-- `words` is the text as keywords.py spells it.
CREATE VIRTUAL TABLE passage_text
USING fts5 (words, text UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2');

-- Kept here as well as in Chroma, because rebuilding from them is far quicker than embedding again.
CREATE TABLE vectors (
    passage_id INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    embedder   TEXT NOT NULL,
    vector     BLOB NOT NULL -- little-endian float32, of unit length
) STRICT;

CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    DELETE FROM passage_text WHERE rowid = old.id;
END;
