-- What an answer holds, in order. From here on, `messages.text` is empty for an answer.
CREATE TABLE parts (
    message  INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    position INTEGER NOT NULL, -- from 0
    content  TEXT NOT NULL, -- JSON, as in an archive
    PRIMARY KEY (message, position)
) STRICT;

INSERT INTO parts
SELECT message, 0, json_object('type', 'thought', 'text', thought) FROM answers WHERE thought != '';
INSERT INTO parts
SELECT message, thought != '', json_object('type', 'text', 'text', text)
FROM answers JOIN messages ON id = message WHERE text != '';

UPDATE messages SET text = '' WHERE id IN (SELECT message FROM answers);
ALTER TABLE answers DROP thought;
ALTER TABLE answers ADD error_code TEXT;

ALTER TABLE files ADD notes TEXT NOT NULL DEFAULT '[]'; -- JSON: what was left out in reading it
