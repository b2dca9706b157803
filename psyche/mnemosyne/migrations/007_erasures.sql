-- Where erased text may still be. A row is written with the deletion itself, and goes once that place is clean, so the
-- next start finishes whatever a kill or a full disk left. It is about this home's files, and so is never exported.
CREATE TABLE unfinished_erasures (
    place TEXT PRIMARY KEY, -- 'home', or the path of a folder of backups
    wipe  INTEGER NOT NULL  -- whether everything was erased
) STRICT;
