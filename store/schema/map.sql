-- docs/reference/store.md explains the log and its checkpoint.

CREATE TABLE site (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    origin TEXT NOT NULL,
    home   TEXT NOT NULL,
    declared INTEGER NOT NULL DEFAULT 0, -- named by the owner, not just browsed
    read_through TEXT NOT NULL DEFAULT '', -- the address that the crawler last read it through
    robots BLOB -- NULL until robots.txt has been read
);

CREATE TABLE site_origin (
    origin TEXT PRIMARY KEY,
    site   INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX origins_of_site ON site_origin (site);

CREATE TABLE page (
    id                INTEGER PRIMARY KEY AUTOINCREMENT,
    site              INTEGER NOT NULL,
    path              TEXT NOT NULL,
    linked_as         TEXT, -- the index.html by which a link names it
    visited           INTEGER NOT NULL DEFAULT 0,
    in_sitemap        INTEGER NOT NULL DEFAULT 0,
    -- The rest is its copy: see core/copy.h.
    kind              INTEGER NOT NULL DEFAULT 0,
    spelling          TEXT,
    target            INTEGER,
    noindex           INTEGER NOT NULL DEFAULT 0,
    for_members       INTEGER NOT NULL DEFAULT 0,
    shortens_referrer INTEGER NOT NULL DEFAULT 0,
    title             TEXT,
    language          TEXT,
    words             INTEGER NOT NULL DEFAULT 0, -- in its main content
    etag              TEXT,
    last_modified     TEXT,
    read_at           INTEGER,
    digest            BLOB,
    links             BLOB, -- 32-bit little-endian words: page id * 2, plus 1 in the main content
    UNIQUE (site, path)
);
CREATE INDEX restricted_pages ON page (noindex, for_members) WHERE noindex != 0 OR for_members != 0;

-- See core/learn/action.h. Ids rise in the order of commits and are never used twice.
CREATE TABLE event (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    stored_at      INTEGER NOT NULL DEFAULT (unixepoch()),
    kind           INTEGER NOT NULL,
    time           INTEGER NOT NULL,
    visitor        INTEGER NOT NULL,
    former_visitor INTEGER NOT NULL,
    address        INTEGER NOT NULL,
    page           INTEGER NOT NULL,
    referrer       INTEGER NOT NULL,
    value          INTEGER NOT NULL
);

-- The checkpoint: each page's learned links as of the event state.saved_through.
CREATE TABLE learned (
    page     INTEGER PRIMARY KEY,
    scale    REAL NOT NULL,
    clicks   INTEGER NOT NULL,
    arrivals INTEGER NOT NULL,
    presence REAL NOT NULL,
    -- Both in 32-bit little-endian words, with weights as IEEE 754 floats.
    links      BLOB NOT NULL, -- page, visitors, three counts of votes, three weights
    companions BLOB NOT NULL  -- page; visitors and a voter, 16 bits each; ahead; together; two voters
);

-- One row.
CREATE TABLE state (
    pages         INTEGER NOT NULL DEFAULT 0,
    saved_through INTEGER NOT NULL DEFAULT 0,
    replay_from   INTEGER NOT NULL DEFAULT 0, -- trails and the record of who voted start here
    expired_through INTEGER NOT NULL DEFAULT 0, -- retention has deleted the events up to this one
    lease_holder  INTEGER NOT NULL DEFAULT 0,
    lease_until   INTEGER NOT NULL DEFAULT 0
);
INSERT INTO state DEFAULT VALUES;

CREATE TABLE visitor_key (
    day INTEGER PRIMARY KEY, -- since 1970, in UTC; -1 for the key of user names, which lasts
    key BLOB NOT NULL
);

-- When a proxy was recording, in Unix milliseconds. Site 0 stands for all that were only browsed.
CREATE TABLE live_period (
    site  INTEGER NOT NULL,
    first INTEGER NOT NULL,
    last  INTEGER NOT NULL
);
CREATE INDEX live_periods_of_site ON live_period (site, last);

-- The rest is what imports remember: see docs/reference/formats.md.
CREATE TABLE import_run (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    through INTEGER NOT NULL -- its views up to this time are in the log
);

-- See store/importing.h.
CREATE TABLE import_stretch (
    id      INTEGER PRIMARY KEY,
    run     INTEGER NOT NULL,
    site    INTEGER NOT NULL,
    through INTEGER NOT NULL, -- as far as earlier runs came with these lines
    opening INTEGER NOT NULL,
    digest  INTEGER NOT NULL,
    tags    BLOB NOT NULL,
    UNIQUE (opening, digest, run)
);

CREATE TABLE import_key (
    day       INTEGER PRIMARY KEY,
    key       BLOB NOT NULL,
    stored_at INTEGER NOT NULL DEFAULT (unixepoch())
);

CREATE TABLE import_folder (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    name  INTEGER NOT NULL, -- a digest
    pages BLOB NOT NULL     -- 32-bit little-endian page ids
);
CREATE INDEX import_folders_by_name ON import_folder (name);
