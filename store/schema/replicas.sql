-- What the servers that share a store tell one another: see docs/reference/store.md. No backup or copy needs it.
-- Times are Unix microseconds by the database's clock.

CREATE TABLE replica (
    id      INTEGER PRIMARY KEY, -- random, for one learner
    name    TEXT NOT NULL,       -- its host and address
    started INTEGER NOT NULL,    -- its process, in milliseconds: a reload brings a new row with the same
    crawls  INTEGER NOT NULL,    -- the site that it offers to crawl, or 0
    place   INTEGER NOT NULL,    -- rises in the order of joining; 0 once the others have given up on it
    turn    INTEGER NOT NULL,    -- how many transactions it has committed
    through INTEGER NOT NULL     -- it has handed in all that it saw up to this time
);

-- Actions on their way to the log: see store/staging.c.
CREATE TABLE staged (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    earliest  INTEGER NOT NULL,
    sightings BLOB NOT NULL
);
CREATE INDEX staged_by_time ON staged (earliest);

-- Pages that other replicas want the crawler to read again.
CREATE TABLE recheck (
    site INTEGER NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (site, path)
);
