-- See core/map/study.h. A study is written in many transactions, and the last makes it the current one.
CREATE TABLE study (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    site      INTEGER NOT NULL,
    clearance INTEGER NOT NULL,           -- 0 for strangers, 1 for members
    stage     INTEGER NOT NULL DEFAULT 0, -- 0 being written, 1 current, 2 being deleted
    imprint   INTEGER NOT NULL,
    arrivals  INTEGER NOT NULL,
    made_at   INTEGER NOT NULL
);
CREATE INDEX studies_of_site ON study (site, clearance);

CREATE TABLE study_page (
    study     INTEGER NOT NULL,
    page      INTEGER NOT NULL,
    pagerank  REAL NOT NULL,
    hub       REAL NOT NULL,
    authority REAL NOT NULL,
    kin       BLOB NOT NULL, -- page ids, as 32-bit little-endian words
    bonds     BLOB NOT NULL, -- a byte for each of them
    meaning   BLOB NOT NULL, -- a signed byte for each dimension
    PRIMARY KEY (study, page)
) WITHOUT ROWID;
