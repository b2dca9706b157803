-- Events and reminders, facts that come to an end, and greetings.

CREATE TABLE events (
    id            TEXT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    kind          TEXT NOT NULL, -- 'event', or 'reminder' if the user asked to be told of it
    text          TEXT NOT NULL,
    created_at    TEXT NOT NULL,
    done_through  TEXT,          -- the day of the last occurrence that was marked done
    rung_at       TEXT,          -- when a window last rang for it
    snoozed_until TEXT
) STRICT;
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    INSERT INTO records VALUES (new.id) ON CONFLICT DO NOTHING;
END;

-- Each time that an event has been given. The latest holds, so taking a correction back restores the one before.
CREATE TABLE event_times (
    id         TEXT PRIMARY KEY,
    event_id   TEXT NOT NULL REFERENCES events ON DELETE CASCADE,
    source_id  TEXT REFERENCES records ON DELETE CASCADE, -- the message, or null if it was set by hand
    quote      TEXT NOT NULL,
    starts_at  TEXT NOT NULL, -- unlike other times, this is local time with its offset, since a repeat keeps its hour
    all_day    INTEGER NOT NULL,
    days       INTEGER NOT NULL,
    repeat     TEXT,
    unsure     INTEGER NOT NULL,
    cancelled  INTEGER NOT NULL,
    created_at TEXT NOT NULL
) STRICT;
CREATE INDEX event_times_by_event ON event_times (event_id, created_at);
CREATE INDEX event_times_by_source ON event_times (source_id);

-- Each event with the time that holds.
CREATE VIEW agenda AS
SELECT events.*, starts_at, all_day, days, repeat, unsure, cancelled FROM events
JOIN event_times ON event_times.rowid = (
    SELECT rowid FROM event_times WHERE event_id = events.id ORDER BY created_at DESC, rowid DESC LIMIT 1);

-- What a note says of the agenda. The words are kept, since the note must read the same after the event has moved.
CREATE TABLE agenda_lines (
    message_id TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
    about_id   TEXT NOT NULL REFERENCES records ON DELETE CASCADE, -- the event, or else the message itself
    text       TEXT NOT NULL,
    PRIMARY KEY (message_id, about_id, text)
) STRICT;
CREATE INDEX agenda_lines_by_subject ON agenda_lines (about_id);

-- The last day of a passing state, such as an illness.
ALTER TABLE facts ADD COLUMN ends_on TEXT;
CREATE INDEX facts_by_end ON facts (ends_on) WHERE ends_on NOT NULL AND successor_id IS NULL;

-- What the model has worded ahead of the user's return. It can always be worded again, so it is never exported.
CREATE TABLE greetings (
    source_id TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
    request   TEXT NOT NULL, -- a hash of what the model was asked, which has the persona and the event's time
    text      TEXT NOT NULL, -- empty if the model's words could not be used
    PRIMARY KEY (source_id, request)
) STRICT;

DROP VIEW forgettable;
CREATE VIEW forgettable AS
SELECT id, iif(status = 'discarded', 'discarded ', '') || iif(role = 'user', 'message', 'reply') AS kind,
       content AS text, created_at
FROM messages
UNION ALL SELECT id, 'summary', coalesce(title || ': ', '') || text, created_at FROM summaries
UNION ALL SELECT id, 'fact', text, created_at FROM facts
UNION ALL SELECT id, 'dream', text, created_at FROM dreams
UNION ALL SELECT id, kind, text, created_at FROM events
UNION ALL SELECT id, 'title', title, created_at FROM episodes WHERE title NOT NULL;
