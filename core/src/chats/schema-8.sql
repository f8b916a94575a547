ALTER TABLE messages ADD form TEXT; -- JSON, as in an archive: what a question's answer is held to

-- Of a row of "Ask each". The rows of one table share a parent and a version.
ALTER TABLE messages ADD table_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD file_name TEXT; -- of a file that is attached only when its row's turn comes
ALTER TABLE messages ADD file_path TEXT; -- where that is until then
