-- The folders that a chat or a project is answered from. Their indexes are in the cache.
CREATE TABLE folders (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    chat INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    path TEXT NOT NULL,
    UNIQUE (chat, path)
) STRICT;

ALTER TABLE attachments ADD way TEXT; -- of reading a long file: 'whole', 'passages' or 'parts'
CREATE INDEX attachments_not_whole ON attachments (chat) WHERE way != 'whole';
