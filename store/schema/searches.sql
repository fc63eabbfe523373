-- What readers search for and choose: see docs/research/search.md. Nothing here names a visitor or a time of day.

CREATE TABLE search_count (
    day        INTEGER NOT NULL, -- since 1970, in UTC
    site       INTEGER NOT NULL, -- 0: a forward proxy's search over all sites
    query      TEXT NOT NULL,
    searched   INTEGER NOT NULL,
    unanswered INTEGER NOT NULL,
    followed   INTEGER NOT NULL,
    PRIMARY KEY (day, site, query)
) WITHOUT ROWID;

CREATE TABLE choice (
    words    INTEGER NOT NULL, -- a digest, since this row outlives the query's text
    page     INTEGER NOT NULL,
    site     INTEGER NOT NULL, -- the page's: choices compete within one site only
    weight   REAL NOT NULL,
    visitors INTEGER NOT NULL,
    day      INTEGER NOT NULL, -- of the first
    PRIMARY KEY (words, page)
) WITHOUT ROWID;
CREATE INDEX choices_of_page ON choice (page);
CREATE INDEX lone_choices ON choice (day) WHERE visitors = 1;
