-- Written from schema.py by `python -m provalume.store.schema`.

-- table heads
CREATE TABLE heads (
    writer TEXT NOT NULL,
    seq INTEGER NOT NULL,
    id BLOB NOT NULL,
    PRIMARY KEY (writer)
)
 WITHOUT ROWID;

-- table links
CREATE TABLE links (
    "key" BLOB NOT NULL,
    lamport INTEGER NOT NULL,
    n INTEGER NOT NULL,
    note BLOB,
    PRIMARY KEY ("key", lamport, n)
)
 WITHOUT ROWID;

-- table memories
CREATE TABLE memories (
    m INTEGER NOT NULL,
    id BLOB NOT NULL,
    subject BLOB NOT NULL,
    type TEXT NOT NULL,
    trust TEXT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (m)
);
CREATE UNIQUE INDEX memories_by_id ON memories (id);
CREATE INDEX memories_by_subject ON memories (subject, trust);

-- table lookups
CREATE TABLE lookups (
    "key" BLOB NOT NULL,
    rank INTEGER NOT NULL,
    m INTEGER NOT NULL,
    PRIMARY KEY ("key", rank, m)
)
 WITHOUT ROWID;

-- table vocabulary
CREATE TABLE vocabulary (
    label TEXT NOT NULL,
    partition INTEGER NOT NULL,
    memories INTEGER NOT NULL,
    length INTEGER NOT NULL,
    PRIMARY KEY (label, partition)
)
 WITHOUT ROWID;

-- table postings
CREATE VIRTUAL TABLE postings USING fts5(
    words, forms, labels, headline UNINDEXED, length UNINDEXED, place UNINDEXED,
    checksum UNINDEXED, tokenize = ascii, columnsize = 0
);
