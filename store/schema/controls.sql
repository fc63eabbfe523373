-- The owner's rules: see core/map/controls.h. Each change to a site's rules, or to whether it has a running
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

-- An excluded page (kind 2) stays so when it moves for good, or names another address as its own.
CREATE TRIGGER exclusions_follow_page AFTER UPDATE OF target ON page
WHEN new.target AND new.kind IN (1, 2) AND new.target IS NOT old.target AND EXISTS (
    SELECT 1 FROM control WHERE site = new.site AND pages = new.path AND kind = 2 AND NOT pages_is_pattern)
BEGIN
    INSERT INTO control(site, kind, pages, pages_is_pattern, target, target_is_pattern, made_at)
        SELECT new.site, 2, path, 0, '', 0, unixepoch() * 1000 FROM page
        WHERE id = new.target AND path != (SELECT home FROM site WHERE id = new.site)
            AND NOT EXISTS (SELECT 1 FROM control WHERE site = new.site AND kind = 2 AND pages = page.path);
    INSERT INTO event(kind, time, visitor, former_visitor, address, page, referrer, value)
        VALUES (9, 0, 0, 0, 0, 0, 0, new.site);
END;

-- Only forgetting deletes a page or a site. An exclusion stays, or the next crawl would show the page again.
CREATE TRIGGER controls_go_with_page AFTER DELETE ON page BEGIN
    DELETE FROM control WHERE site = old.site AND pages = old.path AND NOT pages_is_pattern AND kind != 2;
    DELETE FROM control WHERE site = old.site AND target = old.path AND NOT target_is_pattern;
    DELETE FROM comparison_goal WHERE pages = old.path AND NOT is_pattern
        AND comparison IN (SELECT id FROM comparison WHERE site = old.site);
END;

CREATE TRIGGER controls_go_with_site AFTER DELETE ON site BEGIN
    DELETE FROM control WHERE site = old.id;
    DELETE FROM comparison_goal WHERE comparison IN (SELECT id FROM comparison WHERE site = old.id);
    DELETE FROM comparison_sum WHERE comparison IN (SELECT id FROM comparison WHERE site = old.id);
    DELETE FROM comparison WHERE site = old.id;
END;

CREATE TRIGGER control_removed AFTER DELETE ON control BEGIN
    INSERT INTO event(kind, time, visitor, former_visitor, address, page, referrer, value)
        VALUES (9, 0, 0, 0, 0, 0, 0, old.site);
END;
