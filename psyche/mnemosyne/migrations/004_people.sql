-- What the user has said of people and things in /me. A merge or a split moves rows, and needs no table.
--
-- An entity is deleted with its last relation, and these rows go with it.

CREATE TABLE typed_names (
    entity_id TEXT NOT NULL REFERENCES entities ON DELETE CASCADE,
    name      TEXT NOT NULL, -- the first is shown, ahead of every alias; a merge can leave several
    PRIMARY KEY (entity_id, name)
) STRICT;

-- When Ann is deleted, so is the relation "Ann's husband". `relation_removed` cannot fire from inside itself, so the
-- husband's entity stays, with no receipt. His typed names must still go.
CREATE TRIGGER typed_name_lost_its_receipts AFTER DELETE ON relations
WHEN NOT EXISTS (SELECT 1 FROM relations WHERE entity_id = old.entity_id) BEGIN
    DELETE FROM typed_names WHERE entity_id = old.entity_id;
END;

-- An import skips relations whose sources were forgotten. Nothing could erase a name that came in without them.
CREATE TRIGGER typed_name_needs_a_receipt BEFORE INSERT ON typed_names
WHEN NOT EXISTS (SELECT 1 FROM relations WHERE entity_id = new.entity_id) BEGIN
    SELECT RAISE(IGNORE);
END;

-- A rejected entity keeps its names and relations, so that it is recognised when it is sighted again.
CREATE TABLE rejected_entities (
    entity_id TEXT PRIMARY KEY REFERENCES entities ON DELETE CASCADE
) STRICT;
