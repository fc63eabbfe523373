-- What the owner has adopted from tune and groups. A change is announced as one of the site's facts.

-- See core/map/fit.h.
CREATE TABLE tuned_weight (
    site       INTEGER NOT NULL,
    name       TEXT NOT NULL,
    value      REAL NOT NULL,
    adopted_at INTEGER NOT NULL, -- Unix milliseconds, as the next
    PRIMARY KEY (site, name)
);

-- See core/map/fit.h.
CREATE TABLE site_groups (
    site       INTEGER PRIMARY KEY,
    count      INTEGER NOT NULL,
    clearance  INTEGER NOT NULL,
    adopted_at INTEGER NOT NULL
);

CREATE TABLE group_link (
    site   INTEGER NOT NULL,
    page   INTEGER NOT NULL, -- 0 for the start of a visit
    target INTEGER NOT NULL,
    clicks BLOB NOT NULL,    -- of each group, in hundredths, as 32-bit little-endian words
    PRIMARY KEY (site, page, target)
);
