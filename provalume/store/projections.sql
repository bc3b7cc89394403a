-- Written from schema.py by `python -m provalume.store.schema`.

-- table meta
CREATE TABLE meta (
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (name)
)
 WITHOUT ROWID;

-- table events
CREATE TABLE events (
    n INTEGER NOT NULL,
    id BLOB NOT NULL,
    lamport INTEGER NOT NULL,
    kind TEXT NOT NULL,
    header TEXT NOT NULL,
    body TEXT,
    origin TEXT,
    PRIMARY KEY (n)
);
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE INDEX events_by_lamport ON events (lamport);
CREATE INDEX events_of_policy ON events (origin, lamport) WHERE kind = 'policy.changed';
CREATE TRIGGER events_refuse_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events WHEN NEW.body != OLD.body OR (NEW.n, NEW.id, NEW.lamport, NEW.kind, NEW.header) IS NOT (OLD.n, OLD.id, OLD.lamport, OLD.kind, OLD.header) BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER events_refuse_replace BEFORE INSERT ON events WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id OR n = NEW.n) BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;

-- table segments
CREATE TABLE segments (
    path TEXT NOT NULL,
    manifest TEXT NOT NULL,
    blob TEXT NOT NULL,
    blank TEXT NOT NULL,
    PRIMARY KEY (path)
);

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
