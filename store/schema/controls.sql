-- The owner's rules: see core/map/rules.h. Each change to a site's rules, or to whether it has a running
-- comparison, is announced by an event of kind 9.
CREATE TABLE control (
    id                INTEGER PRIMARY KEY AUTOINCREMENT,
    site              INTEGER NOT NULL,
    kind              INTEGER NOT NULL,
    pages             TEXT NOT NULL,
    pages_is_pattern  INTEGER NOT NULL,
    target            TEXT NOT NULL, -- '' but for a pin or a block
    target_is_pattern INTEGER NOT NULL,
    made_at           INTEGER NOT NULL -- Unix milliseconds, as the other times here
);
CREATE INDEX controls_by_pages ON control (site, pages);
CREATE INDEX controls_by_target ON control (site, target);

CREATE TABLE comparison (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    site        INTEGER NOT NULL,
    percent     INTEGER NOT NULL,
    seed        BLOB NOT NULL,
    after_event INTEGER NOT NULL,
    started_at  INTEGER NOT NULL,
    stopped_at  INTEGER,
    has_goals   INTEGER NOT NULL DEFAULT 0 -- when it was stopped
);
CREATE UNIQUE INDEX one_running_comparison ON comparison (site) WHERE stopped_at IS NULL;

CREATE TABLE comparison_goal (
    comparison INTEGER NOT NULL,
    pages      TEXT NOT NULL,
    is_pattern INTEGER NOT NULL,
    PRIMARY KEY (pages, is_pattern, comparison)
);

-- What a stopped comparison found, which outlives the views: see core/insight/comparison.h.
CREATE TABLE comparison_sum (
    comparison INTEGER NOT NULL,
    arm        INTEGER NOT NULL,
    measure    INTEGER NOT NULL,
    visitors   INTEGER NOT NULL,
    total      REAL NOT NULL,
    squares    REAL NOT NULL,
    PRIMARY KEY (comparison, arm, measure)
);
