-- What has been written and not sent, other than a chat's draft: its queue, and the edits of its messages.
CREATE TABLE unsent (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    text    TEXT NOT NULL,
    edit_of INTEGER UNIQUE REFERENCES messages ON DELETE CASCADE, -- NULL in the queue
    editor  TEXT, -- of an edit: 'open', 'closed' or 'discarded'
    is_each INTEGER NOT NULL DEFAULT 0, -- queued by "Ask each"
    held    TEXT -- why a queued message will not go by itself
) STRICT;
CREATE INDEX unsent_by_chat ON unsent (chat);

-- A file with neither `message` nor `unsent` is the draft's.
ALTER TABLE attachments ADD unsent INTEGER REFERENCES unsent ON DELETE CASCADE;
CREATE INDEX attachments_by_unsent ON attachments (unsent) WHERE unsent IS NOT NULL;

-- Files that are still being read or recorded.
CREATE TABLE arrivals (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    chat         INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    unsent       INTEGER REFERENCES unsent ON DELETE CASCADE, -- NULL for the draft
    name         TEXT NOT NULL,
    source       TEXT, -- the path that it came from
    copy         TEXT, -- its name in attachments/incoming
    is_recording INTEGER NOT NULL
) STRICT;

-- Where the reader was in each chat. The chat that was visible last has the highest id.
CREATE TABLE places (
    id      INTEGER PRIMARY KEY,
    chat    INTEGER NOT NULL UNIQUE REFERENCES chats ON DELETE CASCADE,
    message INTEGER, -- NULL at the end
    top     REAL -- of that message, in pixels below the top of the view
) STRICT;

-- The branches that were turned away from. The latest has the highest id.
CREATE TABLE left_branches (
    id   INTEGER PRIMARY KEY,
    leaf INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE
) STRICT;
CREATE TRIGGER leave_branch AFTER UPDATE OF leaf ON chats
WHEN old.leaf != new.leaf AND old.leaf IS NOT (SELECT parent FROM messages WHERE id = new.leaf) BEGIN
    REPLACE INTO left_branches (leaf) SELECT id FROM messages WHERE id = old.leaf;
END;
