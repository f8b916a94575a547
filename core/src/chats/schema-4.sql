-- A project has a row in `chats` too, with no title and no message. That row holds its uid and its preset, and
-- the files of its draft are the project's. So they are attached, stored and erased like any others.
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    name TEXT NOT NULL
) STRICT;

CREATE TRIGGER no_message_in_a_project BEFORE INSERT ON messages WHEN new.chat IN (SELECT id FROM projects) BEGIN
    SELECT RAISE(ABORT, 'a project takes no message');
END;

ALTER TABLE chats ADD project INTEGER REFERENCES projects ON DELETE SET NULL;
ALTER TABLE chats ADD preset TEXT; -- JSON, as in an archive. NULL follows the project, or else the settings
CREATE INDEX chats_by_project ON chats (project, pinned, updated) WHERE title IS NOT NULL AND NOT deleted;
