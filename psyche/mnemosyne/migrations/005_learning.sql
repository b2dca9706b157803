-- Adds what learning with a model needs. `facts.aspects` is no longer read, and stays because exports have it.

-- What the fact is about, by which the profile is ordered. Null until sleep has read the fact or its message.
ALTER TABLE facts ADD COLUMN subject TEXT;

-- The trust in the model that made the fact, or read the message: see `Trust`. Everything from format 1 is at 0,
-- and so is read again.
ALTER TABLE facts ADD COLUMN trust INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN trust INTEGER NOT NULL DEFAULT 0;
CREATE INDEX facts_by_subject ON facts (subject, created_at);
CREATE INDEX messages_by_trust ON messages (trust, importance) WHERE role = 'user';

-- The trust that each model has earned. It can always be found again, so it is never exported.
CREATE TABLE exams (
    model   TEXT PRIMARY KEY,
    version TEXT NOT NULL, -- of the exam and its prompt; a model sits a changed exam again
    trust   INTEGER NOT NULL
) STRICT;
