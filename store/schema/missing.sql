-- Addresses that readers clicked through to and that were not there. Events name them by number.
CREATE TABLE missing (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    site      INTEGER NOT NULL,
    path      TEXT NOT NULL,
    hits      INTEGER NOT NULL DEFAULT 1,
    stored_at INTEGER NOT NULL DEFAULT (unixepoch()), -- of the latest hit
    UNIQUE (site, path)
);
CREATE INDEX missing_by_hits ON missing (hits);
