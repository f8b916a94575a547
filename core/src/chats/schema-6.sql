-- From here on the search index holds folded text. While this table is there, its older rows have yet to be folded.
CREATE TABLE refolded (id INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;
