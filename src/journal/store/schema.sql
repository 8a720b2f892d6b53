CREATE TABLE entries (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint INTEGER NOT NULL UNIQUE,
    session     TEXT NOT NULL,
    kind        TEXT NOT NULL,
    source      TEXT NOT NULL,
    at          INTEGER NOT NULL,
    text        TEXT NOT NULL,
    detail      TEXT NOT NULL,
    spool       TEXT,
    repeats     INTEGER NOT NULL,
    weight      INTEGER NOT NULL,
    passed_at   INTEGER NOT NULL,
    pinned      INTEGER NOT NULL,
    -- The id that it had in a sandbox's temporary journal.
    former_id   INTEGER
);
CREATE INDEX entries_by_session ON entries (session, kind, at);
CREATE INDEX pinned_entries ON entries (at) WHERE pinned;

-- An entry is superseded unless it was stated again after `at`.
CREATE TABLE superseded (fingerprint INTEGER PRIMARY KEY, at INTEGER NOT NULL);
-- Keeps a transcript that is read again from bringing a forgotten entry back.
CREATE TABLE forgotten (fingerprint INTEGER PRIMARY KEY);

CREATE TABLE sessions (
    name          TEXT PRIMARY KEY,
    client        TEXT NOT NULL,
    started_at    INTEGER NOT NULL,
    active_at     INTEGER NOT NULL,
    stored_at     INTEGER NOT NULL,
    compacted_at  INTEGER NOT NULL DEFAULT 0,
    delivered_at  INTEGER NOT NULL DEFAULT 0,
    delivered_via TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE transcripts (
    session  TEXT NOT NULL,
    path     TEXT NOT NULL,
    progress TEXT NOT NULL,
    PRIMARY KEY (session, path)
) WITHOUT ROWID;

CREATE TABLE firings (
    client TEXT NOT NULL,
    event  TEXT NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (client, event)
) WITHOUT ROWID;
