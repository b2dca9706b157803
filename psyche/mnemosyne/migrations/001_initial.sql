-- Times are ISO 8601 in UTC, at a fixed width, so they sort as text.

-- The last four numbers are positions in the episode.
CREATE TABLE episodes (
    id            TEXT PRIMARY KEY,
    title         TEXT,                       -- the user's, or an import's; a digest has its own
    persona       TEXT NOT NULL DEFAULT 'psyche',
    created_at    TEXT NOT NULL,
    active_at     TEXT NOT NULL,
    imported      INTEGER NOT NULL DEFAULT 0, -- and not yet spoken in here, so never resumed unasked
    relayed       INTEGER NOT NULL DEFAULT 0, -- another program owns its transcript, so neither is this
    opened        INTEGER NOT NULL DEFAULT 0, -- its opening summaries are chosen, and frozen
    context_start INTEGER NOT NULL DEFAULT 0, -- messages before this are out of the prompt
    summarised_to INTEGER NOT NULL DEFAULT 0, -- messages before this need no summary
    recapped_to   INTEGER NOT NULL DEFAULT 0, -- summaries up to this have entered the prompt
    digested_to   INTEGER NOT NULL DEFAULT 0  -- messages before this are in a digest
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
    unread     INTEGER NOT NULL DEFAULT 1, -- sleep has yet to read it for facts
    streaming  INTEGER NOT NULL DEFAULT 0, -- still being written, so not yet in passages
    UNIQUE (episode_id, position)
) STRICT;
CREATE INDEX messages_streaming ON messages (id) WHERE streaming;
CREATE INDEX messages_unread ON messages (episode_id, position) WHERE unread AND role = 'user';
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

-- Hashes by which a message is known when another program sends its transcript again.
CREATE TABLE fingerprints (
    hash       TEXT PRIMARY KEY,
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE
) STRICT;
CREATE INDEX fingerprints_by_message ON fingerprints (message_id);

-- The parts of a message that were pasted rather than typed.
CREATE TABLE pastes (
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    start      INTEGER NOT NULL,
    stop       INTEGER NOT NULL,
    PRIMARY KEY (message_id, start)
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

-- A change never rewrites a fact. It makes a new one, so deleting that undoes it.
CREATE TABLE facts (
    id           TEXT PRIMARY KEY,
    text         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    aspects      TEXT NOT NULL, -- the known questions that it answers, as in |home|
    author       TEXT NOT NULL,
    persona      TEXT NOT NULL,
    importance   REAL NOT NULL,
    created_at   TEXT NOT NULL, -- when the user said it
    tags         TEXT NOT NULL, -- a JSON list
    successor_id TEXT,          -- its own id, if what contradicted it was forgotten
    unclear      INTEGER NOT NULL DEFAULT 0 -- whether the successor really replaces it
) STRICT;
CREATE INDEX facts_by_successor ON facts (successor_id);

-- Each thing that bears on a fact counts once. One with a quote is a receipt.
CREATE TABLE evidence (
    fact_id   TEXT NOT NULL REFERENCES facts ON DELETE CASCADE,
    source_id TEXT NOT NULL, -- a message, a fact that contradicts it, or itself if the user wrote it
    quote     TEXT NOT NULL,
    log_odds  REAL NOT NULL,
    PRIMARY KEY (fact_id, source_id)
) STRICT;
CREATE INDEX evidence_by_source ON evidence (source_id);

-- What the user said when shown a fact. The latest stands.
CREATE TABLE answers (
    id           TEXT PRIMARY KEY, -- that of its operation
    fact_id      TEXT NOT NULL REFERENCES facts ON DELETE CASCADE,
    agreed       INTEGER NOT NULL,
    forecast     REAL NOT NULL,    -- the confidence just before
    successor_id TEXT              -- the one that it had then, which a yes overrules
) STRICT;
CREATE INDEX answers_by_fact ON answers (fact_id);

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

-- Each persona that a fact was said to.
CREATE VIEW told AS
SELECT fact_id AS id, persona FROM evidence
JOIN messages ON messages.id = evidence.source_id JOIN episodes ON episodes.id = episode_id WHERE log_odds > 0;

CREATE TRIGGER fact_removed AFTER DELETE ON facts BEGIN
    UPDATE facts SET successor_id = iif(old.successor_id = old.id, id, old.successor_id),
                     unclear = unclear OR old.unclear WHERE successor_id = old.id;
    DELETE FROM evidence WHERE source_id = old.id;
    DELETE FROM relations WHERE source_id = old.id;
    DELETE FROM aliases WHERE source_id = old.id;
END;

-- The profile that an episode opens with. A private episode's refers to another store.
CREATE TABLE context_facts (
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    memory_id  TEXT NOT NULL,
    PRIMARY KEY (episode_id, memory_id)
) STRICT;

-- An entity holds no text, so that each of its names and relations can be forgotten with its source.
CREATE TABLE entities (id TEXT PRIMARY KEY, kind TEXT NOT NULL) STRICT;

CREATE TABLE aliases (
    entity_id TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    name      TEXT NOT NULL, -- the first is the one that is shown
    source_id TEXT NOT NULL, -- a fact, or else a message
    PRIMARY KEY (entity_id, name, source_id)
) STRICT;
CREATE INDEX aliases_by_source ON aliases (source_id);

CREATE TABLE relations (
    entity_id  TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    label      TEXT NOT NULL,
    subject_id TEXT REFERENCES entities ON DELETE CASCADE, -- whose relative or place it is; null for the user's
    source_id  TEXT NOT NULL,
    quote      TEXT NOT NULL,
    PRIMARY KEY (entity_id, label, source_id)
) STRICT;
CREATE INDEX relations_by_source ON relations (source_id);
CREATE INDEX relations_by_subject ON relations (subject_id);

CREATE TRIGGER relation_removed AFTER DELETE ON relations BEGIN
    DELETE FROM entities WHERE id = old.entity_id AND NOT EXISTS (SELECT 1 FROM relations WHERE entity_id = id);
END;

CREATE TABLE mentions (
    entity_id  TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    stage      TEXT, -- how far a goal had got, if the message says
    PRIMARY KEY (entity_id, message_id)
) STRICT;
CREATE INDEX mentions_by_message ON mentions (message_id);

CREATE TABLE topics (
    id         TEXT PRIMARY KEY,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    name       TEXT NOT NULL,
    category   TEXT NOT NULL,
    mentions   INTEGER NOT NULL,
    sentiment  REAL NOT NULL,
    context    TEXT NOT NULL,
    theme      TEXT -- the same for topics that belong together; null until it has been compared
) STRICT;
CREATE INDEX topics_by_episode ON topics (episode_id);
CREATE INDEX topics_by_theme ON topics (theme);

-- It holds ids and no text, so forgetting has nothing to erase here.
CREATE TABLE operations (
    id         TEXT PRIMARY KEY,
    action     TEXT NOT NULL,
    subjects   TEXT NOT NULL, -- a JSON list of ids
    cause      TEXT NOT NULL, -- a message's id, `you`, `sleep` or `agent`
    tokens     INTEGER NOT NULL,
    seconds    REAL NOT NULL,
    created_at TEXT NOT NULL,
    undone     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX operations_by_action ON operations (action, created_at);
CREATE INDEX operations_by_time ON operations (created_at);

CREATE TABLE summaries (
    id         TEXT PRIMARY KEY,
    episode_id TEXT NOT NULL REFERENCES episodes ON DELETE CASCADE,
    stop       INTEGER NOT NULL,
    text       TEXT NOT NULL,
    created_at TEXT NOT NULL,
    title      TEXT -- only a digest has one, and a digest never stands in for messages in their own prompt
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
    aside      TEXT, -- that it was out of date by then, or that Psyche had just asked about it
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
    reflection  INTEGER NOT NULL,
    created_at  TEXT NOT NULL
) STRICT;
CREATE INDEX dreams_by_time ON dreams (created_at);

-- What each summary, fact, topic, dream and reply was made from.
CREATE TABLE sources (
    derived_id TEXT NOT NULL,
    source_id  TEXT NOT NULL,
    PRIMARY KEY (derived_id, source_id)
) STRICT;
CREATE INDEX sources_by_source ON sources (source_id);

-- Everything that can be recalled. Dreams, thoughts and discarded messages never are.
CREATE VIEW memories AS
SELECT id, 'message' AS kind, content AS text, role, name, source_id, created_at, episode_id, origin,
       importance, important, (SELECT persona FROM episodes WHERE episodes.id = episode_id) AS persona
FROM messages WHERE status != 'discarded'
UNION ALL
SELECT id, 'summary', text, NULL, NULL, NULL, created_at, episode_id, NULL,
       NULL, 0, (SELECT persona FROM episodes WHERE episodes.id = episode_id)
FROM summaries
UNION ALL
SELECT id, 'fact', text, NULL, NULL, NULL, created_at, NULL, NULL, importance, 0, persona FROM facts;

-- Everything that can be forgotten.
CREATE VIEW traces AS
SELECT id, iif(status = 'discarded', 'discarded ', '') || iif(role = 'user', 'message', 'reply') AS kind,
       content AS text, created_at
FROM messages
UNION ALL SELECT id, 'summary', coalesce(title || ': ', '') || text, created_at FROM summaries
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
