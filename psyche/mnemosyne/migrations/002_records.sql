-- Gives everything that can be forgotten a row in `records`. Whatever belongs to a record, or cites one, now has a
-- foreign key to that row, so deleting the row deletes them all.
--
-- SQLite cannot add a foreign key to a table, so each table is copied into a new one. The columns are unchanged, and
-- 001_initial.sql explains them.

-- Nothing refers to the new tables by their first names, so a rename need not rewrite the whole schema.
PRAGMA legacy_alter_table = ON;

DROP VIEW traces;
DROP VIEW memories;
DROP VIEW told;
DROP VIEW beliefs;
DROP VIEW answered_facts;
DROP TRIGGER speaker_heard;
DROP TRIGGER fact_removed;
DROP TRIGGER relation_removed;
DROP TRIGGER passage_removed;

-- An id may be here without a message, fact or the like behind it: a private conversation cites the lasting store's
-- memories, and an import may cite what it does not hold.
CREATE TABLE records (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
INSERT INTO records
SELECT id FROM messages
UNION SELECT id FROM summaries
UNION SELECT id FROM facts
UNION SELECT id FROM dreams
UNION SELECT id FROM topics
UNION SELECT derived_id FROM sources
UNION SELECT source_id FROM sources
UNION SELECT source_id FROM evidence
UNION SELECT source_id FROM aliases
UNION SELECT source_id FROM relations
UNION SELECT source_id FROM moods WHERE source_id NOT NULL
UNION SELECT memory_id FROM notes
UNION SELECT memory_id FROM context_facts
UNION SELECT memory_id FROM pins
UNION SELECT memory_id FROM appraisals
UNION SELECT memory_id FROM passages;

-- The kinds of record.

CREATE TABLE new_messages (
    id         TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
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
    importance REAL,
    important  INTEGER NOT NULL DEFAULT 0,
    remark     TEXT NOT NULL DEFAULT '',
    unread     INTEGER NOT NULL DEFAULT 1,
    streaming  INTEGER NOT NULL DEFAULT 0,
    UNIQUE (episode_id, position)
) STRICT;
INSERT INTO new_messages SELECT * FROM messages ORDER BY rowid;
DROP TABLE messages;
ALTER TABLE new_messages RENAME TO messages;
CREATE INDEX messages_streaming ON messages (id) WHERE streaming;
CREATE INDEX messages_unread ON messages (episode_id, position) WHERE unread AND role = 'user';
CREATE INDEX messages_by_time ON messages (created_at);
CREATE TRIGGER message_added AFTER INSERT ON messages BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE INDEX messages_by_speaker ON messages (name) WHERE name NOT NULL;
CREATE TRIGGER speaker_heard AFTER INSERT ON messages WHEN new.name NOT NULL BEGIN
    INSERT INTO speakers VALUES (new.name) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER speaker_removed AFTER DELETE ON messages WHEN old.name NOT NULL BEGIN
    DELETE FROM speakers WHERE name = old.name AND NOT EXISTS (SELECT 1 FROM messages WHERE name = old.name);
END;

CREATE TABLE new_summaries (
    id         TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    stop       INTEGER NOT NULL,
    text       TEXT NOT NULL,
    created_at TEXT NOT NULL,
    title      TEXT
) STRICT;
INSERT INTO new_summaries SELECT * FROM summaries ORDER BY rowid;
DROP TABLE summaries;
ALTER TABLE new_summaries RENAME TO summaries;
CREATE INDEX summaries_by_episode ON summaries (episode_id, stop);
CREATE INDEX summaries_by_time ON summaries (created_at);
CREATE TRIGGER summary_added AFTER INSERT ON summaries BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE INDEX context_summaries_by_summary ON context_summaries (summary_id);

CREATE TABLE new_facts (
    id           TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    text         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    aspects      TEXT NOT NULL,
    author       TEXT NOT NULL,
    persona      TEXT NOT NULL,
    importance   REAL NOT NULL,
    created_at   TEXT NOT NULL,
    tags         TEXT NOT NULL,
    successor_id TEXT,
    unclear      INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO new_facts SELECT * FROM facts ORDER BY rowid;
DROP TABLE facts;
ALTER TABLE new_facts RENAME TO facts;
CREATE INDEX facts_by_successor ON facts (successor_id);
CREATE TRIGGER fact_added AFTER INSERT ON facts BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE INDEX facts_by_time ON facts (created_at);
CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    UPDATE facts SET successor_id = iif(old.successor_id = old.id, id, old.successor_id),
                     unclear = unclear OR old.unclear WHERE successor_id = old.id;
END;

CREATE TABLE new_dreams (
    id          TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    text        TEXT NOT NULL,
    interrupted INTEGER NOT NULL,
    reflection  INTEGER NOT NULL,
    created_at  TEXT NOT NULL
) STRICT;
INSERT INTO new_dreams SELECT * FROM dreams ORDER BY rowid;
DROP TABLE dreams;
ALTER TABLE new_dreams RENAME TO dreams;
CREATE INDEX dreams_by_time ON dreams (created_at);
CREATE TRIGGER dream_added AFTER INSERT ON dreams BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;

CREATE TABLE new_topics (
    id         TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    name       TEXT NOT NULL,
    category   TEXT NOT NULL,
    mentions   INTEGER NOT NULL,
    sentiment  REAL NOT NULL,
    context    TEXT NOT NULL,
    theme      TEXT
) STRICT;
INSERT INTO new_topics SELECT * FROM topics ORDER BY rowid;
DROP TABLE topics;
ALTER TABLE new_topics RENAME TO topics;
CREATE INDEX topics_by_episode ON topics (episode_id);
CREATE INDEX topics_by_theme ON topics (theme);
CREATE TRIGGER topic_added AFTER INSERT ON topics BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;

-- What belongs to a record, or cites one.

CREATE TABLE new_sources (
    derived_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    source_id  TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (derived_id, source_id)
) STRICT;
INSERT INTO new_sources SELECT * FROM sources ORDER BY rowid;
DROP TABLE sources;
ALTER TABLE new_sources RENAME TO sources;
CREATE INDEX sources_by_source ON sources (source_id);

CREATE TABLE new_evidence (
    fact_id   TEXT NOT NULL REFERENCES facts ON DELETE CASCADE,
    source_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    quote     TEXT NOT NULL,
    log_odds  REAL NOT NULL,
    PRIMARY KEY (fact_id, source_id)
) STRICT;
INSERT INTO new_evidence SELECT * FROM evidence ORDER BY rowid;
DROP TABLE evidence;
ALTER TABLE new_evidence RENAME TO evidence;
CREATE INDEX evidence_by_source ON evidence (source_id);

CREATE TABLE new_aliases (
    entity_id TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    name      TEXT NOT NULL,
    source_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (entity_id, name, source_id)
) STRICT;
INSERT INTO new_aliases SELECT * FROM aliases ORDER BY rowid;
DROP TABLE aliases;
ALTER TABLE new_aliases RENAME TO aliases;
CREATE INDEX aliases_by_source ON aliases (source_id);

CREATE TABLE new_relations (
    entity_id  TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    label      TEXT NOT NULL,
    subject_id TEXT REFERENCES entities ON DELETE CASCADE,
    source_id  TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    quote      TEXT NOT NULL,
    PRIMARY KEY (entity_id, label, source_id)
) STRICT;
INSERT INTO new_relations SELECT * FROM relations ORDER BY rowid;
DROP TABLE relations;
ALTER TABLE new_relations RENAME TO relations;
CREATE INDEX relations_by_source ON relations (source_id);
CREATE INDEX relations_by_subject ON relations (subject_id);
CREATE TRIGGER relation_removed AFTER DELETE ON relations BEGIN
    DELETE FROM entities WHERE id = old.entity_id AND NOT EXISTS (SELECT 1 FROM relations WHERE entity_id = id);
END;

CREATE TABLE new_mentions (
    entity_id  TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    message_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    stage      TEXT,
    PRIMARY KEY (entity_id, message_id)
) STRICT;
INSERT INTO new_mentions SELECT * FROM mentions ORDER BY rowid;
DROP TABLE mentions;
ALTER TABLE new_mentions RENAME TO mentions;
CREATE INDEX mentions_by_message ON mentions (message_id);

CREATE TABLE new_moods (
    id         TEXT PRIMARY KEY,
    valence    REAL NOT NULL,
    arousal    REAL NOT NULL,
    cause      TEXT NOT NULL,
    source_id  TEXT REFERENCES records ON DELETE CASCADE,
    created_at TEXT NOT NULL
) STRICT;
INSERT INTO new_moods SELECT * FROM moods ORDER BY rowid;
DROP TABLE moods;
ALTER TABLE new_moods RENAME TO moods;
CREATE INDEX moods_by_time ON moods (created_at);
CREATE INDEX moods_by_source ON moods (source_id);

CREATE TABLE new_notes (
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    memory_id  TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    start      INTEGER NOT NULL,
    stop       INTEGER NOT NULL,
    felt       TEXT,
    aside      TEXT,
    PRIMARY KEY (message_id, memory_id)
) STRICT;
INSERT INTO new_notes SELECT * FROM notes ORDER BY rowid;
DROP TABLE notes;
ALTER TABLE new_notes RENAME TO notes;
CREATE INDEX notes_by_memory ON notes (memory_id);

CREATE TABLE new_context_facts (
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    memory_id  TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    PRIMARY KEY (episode_id, memory_id)
) STRICT;
INSERT INTO new_context_facts SELECT * FROM context_facts ORDER BY rowid;
DROP TABLE context_facts;
ALTER TABLE new_context_facts RENAME TO context_facts;
CREATE INDEX context_facts_by_memory ON context_facts (memory_id);

CREATE TABLE new_pins (
    memory_id TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE
) STRICT;
INSERT INTO new_pins SELECT * FROM pins ORDER BY rowid;
DROP TABLE pins;
ALTER TABLE new_pins RENAME TO pins;

CREATE TABLE new_appraisals (
    memory_id      TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    valence        REAL NOT NULL,
    arousal        REAL NOT NULL,
    dominance      REAL NOT NULL,
    novelty        REAL NOT NULL,
    self_relevance REAL NOT NULL,
    emotion        TEXT NOT NULL,
    second_emotion TEXT NOT NULL,
    confidence     REAL NOT NULL,
    salience       REAL NOT NULL,
    provisional    INTEGER NOT NULL,
    mood_valence   REAL,
    mood_arousal   REAL
) STRICT;
INSERT INTO new_appraisals SELECT * FROM appraisals ORDER BY rowid;
DROP TABLE appraisals;
ALTER TABLE new_appraisals RENAME TO appraisals;

CREATE TABLE new_passages (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    start     INTEGER NOT NULL,
    stop      INTEGER NOT NULL
) STRICT;
INSERT INTO new_passages SELECT * FROM passages ORDER BY rowid;
-- The vector index follows passages by id, so the ids of deleted ones must still never be used again.
DELETE FROM sqlite_sequence WHERE name = 'new_passages';
INSERT INTO sqlite_sequence SELECT 'new_passages', seq FROM sqlite_sequence WHERE name = 'passages';
DROP TABLE passages;
ALTER TABLE new_passages RENAME TO passages;
CREATE INDEX passages_by_memory ON passages (memory_id);
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    DELETE FROM passage_text WHERE rowid = old.id;
END;

-- New tables.

-- A very long text is cut into passages a batch at a time. Each row says how far that has got.
CREATE TABLE passage_backlog (
    memory_id     TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    stale_through INTEGER NOT NULL, -- the memory's passages up to this id are of its former text
    start         INTEGER NOT NULL  -- the text from this character on has no passages yet
) STRICT;

-- A summary that was removed with one of its messages, and is to be written again from the others.
CREATE TABLE owed_summaries (
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    start      INTEGER NOT NULL,
    stop       INTEGER NOT NULL,
    in_prompt  INTEGER NOT NULL, -- whether the new summary belongs in the episode's prompt
    created_at TEXT NOT NULL,    -- that of the removed summary, whose place in time the new one takes
    PRIMARY KEY (episode_id, stop)
) STRICT;

-- The views give the same rows as before. `traces` is now `forgettable`.

CREATE VIEW answered_facts AS
SELECT facts.*, agreed, answers.successor_id AS answered_about FROM facts
LEFT JOIN answers ON answers.rowid = (SELECT max(rowid) FROM answers WHERE fact_id = facts.id);

CREATE VIEW beliefs AS
SELECT fact.*,
       (SELECT total(log_odds) FROM evidence WHERE fact_id = fact.id)
           + coalesce(iif(fact.agreed, 99, NULL), iif(NOT fact.agreed, -99, 0)) AS log_odds,
       CASE WHEN NOT fact.agreed THEN iif(fact.unclear AND next.id NOT NULL, 'superseded', 'rejected')
            WHEN next.id IS NULL OR fact.answered_about = next.id THEN 'current'
            WHEN NOT next.agreed AND next.successor_id IS NULL THEN 'current'
            ELSE iif(fact.unclear, 'doubted', 'superseded') END AS status
FROM answered_facts AS fact LEFT JOIN answered_facts AS next ON next.id = fact.successor_id;

CREATE VIEW told AS
SELECT fact_id AS id, persona FROM evidence
JOIN messages ON messages.id = evidence.source_id JOIN episodes ON episodes.id = episode_id WHERE log_odds > 0;

-- Everything that can be recalled. The casts give each column one type in all three parts, without which SQLite
-- builds the whole view for a join rather than using the tables' indexes.
CREATE VIEW memories AS
SELECT id, 'message' AS kind, content AS text, role, name, source_id, created_at, episode_id, origin,
       importance, important, (SELECT persona FROM episodes WHERE episodes.id = episode_id) AS persona
FROM messages WHERE status != 'discarded'
UNION ALL
SELECT id, 'summary', text, CAST(NULL AS TEXT), CAST(NULL AS TEXT), CAST(NULL AS TEXT), created_at, episode_id,
       CAST(NULL AS TEXT), CAST(NULL AS REAL), CAST(0 AS INTEGER),
       (SELECT persona FROM episodes WHERE episodes.id = episode_id)
FROM summaries
UNION ALL
SELECT id, 'fact', text, CAST(NULL AS TEXT), CAST(NULL AS TEXT), CAST(NULL AS TEXT), created_at, CAST(NULL AS TEXT),
       CAST(NULL AS TEXT), importance, CAST(0 AS INTEGER), persona
FROM facts;

-- Everything that the user can be offered to forget.
CREATE VIEW forgettable AS
SELECT id, iif(status = 'discarded', 'discarded ', '') || iif(role = 'user', 'message', 'reply') AS kind,
       content AS text, created_at
FROM messages
UNION ALL SELECT id, 'summary', coalesce(title || ': ', '') || text, created_at FROM summaries
UNION ALL SELECT id, 'fact', text, created_at FROM facts
UNION ALL SELECT id, 'dream', text, created_at FROM dreams
UNION ALL SELECT id, 'title', title, created_at FROM episodes WHERE title NOT NULL;

PRAGMA legacy_alter_table = OFF;
