-- 'device' is the one that the folder was last seen on, and 'paused' is the user's wish. An embedder's fingerprint
-- names the last passage that it has got to.
CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;

CREATE TABLE files (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    name         TEXT NOT NULL UNIQUE, -- its path within the folder, with forward slashes
    bytes        INTEGER NOT NULL,
    stamp        TEXT NOT NULL, -- changes with the file. Empty, it has the next scan try the file again
    is_waiting   INTEGER NOT NULL, -- it has changed since the columns below were written
    hash         TEXT,
    problem      TEXT,
    -- What only the model can read.
    pictures     INTEGER NOT NULL DEFAULT 0,
    is_recording INTEGER NOT NULL DEFAULT 0,
    seconds      REAL, -- a recording's length, once that has been asked for
    is_wanted    INTEGER NOT NULL DEFAULT 0,
    read_to      INTEGER NOT NULL DEFAULT 0 -- how many pictures it has read, or how many milliseconds
) STRICT;
CREATE INDEX files_waiting ON files (id) WHERE is_waiting;

-- An id is never reused, so a vector that is late cannot land on another passage.
CREATE TABLE passages (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    file    INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    content TEXT NOT NULL -- JSON, as in an answer, with nothing of its file
) STRICT;
CREATE INDEX passages_by_file ON passages (file);

-- A row's id is a passage's.
CREATE VIRTUAL TABLE words USING fts5 (name, text, tokenize = 'porter ascii');
CREATE TRIGGER forget_words AFTER DELETE ON passages BEGIN
    DELETE FROM words WHERE rowid = old.id;
END;

CREATE TABLE vectors (
    passage  INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    embedder TEXT NOT NULL, -- its fingerprint
    vector   BLOB NOT NULL, -- an f32 scale, and then a signed byte for each dimension
    UNIQUE (passage, embedder)
) STRICT;
