-- Times are milliseconds since 1970. An `id` is never reused. A `uid` names the same thing in an archive.

CREATE TABLE chats (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    uid     TEXT NOT NULL UNIQUE,
    title   TEXT, -- NULL until the first message
    pinned  INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0, -- hidden, until the chance to undo has passed
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    leaf    INTEGER, -- the last message of the branch on show
    draft   TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX chats_listed ON chats (pinned, updated) WHERE title IS NOT NULL AND NOT deleted;
CREATE INDEX chats_blank ON chats (id) WHERE title IS NULL;
CREATE INDEX chats_deleted ON chats (id) WHERE deleted;

-- A tree. Questions and answers alternate along a branch, and versions of a message share its parent.
CREATE TABLE messages (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    uid     TEXT NOT NULL UNIQUE,
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    parent  INTEGER REFERENCES messages CHECK (parent < id),
    created INTEGER NOT NULL,
    text    TEXT NOT NULL,
    is_row  INTEGER NOT NULL DEFAULT 0 -- one of the versions that "Ask each" made
) STRICT;
CREATE INDEX messages_by_chat ON messages (chat);
CREATE INDEX messages_by_parent ON messages (parent, chat);

-- A message with a row here is the model's.
CREATE TABLE answers (
    message    INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    model      TEXT NOT NULL,
    ending     TEXT, -- NULL while it is being written
    error      TEXT,
    tokens     INTEGER NOT NULL,
    speed      REAL, -- tokens a second
    thought_ms INTEGER NOT NULL,
    thought    TEXT NOT NULL
) STRICT;
CREATE INDEX answers_unfinished ON answers (message) WHERE ending IS NULL;

-- The bytes are in attachments/<hash>.
CREATE TABLE files (
    hash    TEXT PRIMARY KEY,
    mime    TEXT NOT NULL,
    width   INTEGER,
    height  INTEGER,
    seconds REAL
) STRICT, WITHOUT ROWID;

CREATE TABLE attachments (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    chat    INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    message INTEGER REFERENCES messages ON DELETE CASCADE, -- NULL in the draft
    file    TEXT NOT NULL REFERENCES files,
    name    TEXT NOT NULL,
    detail  INTEGER -- a picture's budget in tokens; NULL is the model's own
) STRICT;
CREATE INDEX attachments_by_chat ON attachments (chat, message);
CREATE INDEX attachments_by_message ON attachments (message);
CREATE INDEX attachments_by_file ON attachments (file);

-- A row's id is a message's, or minus a chat's for its title.
CREATE VIRTUAL TABLE search USING fts5 (
    text,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER forget_message AFTER DELETE ON messages BEGIN
    DELETE FROM search WHERE rowid = old.id;
END;
CREATE TRIGGER forget_title AFTER DELETE ON chats BEGIN
    DELETE FROM search WHERE rowid = -old.id;
END;
