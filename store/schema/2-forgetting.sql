-- A forgotten page was the way here for strangers, so it counts as linked until a whole round of the crawler
-- has looked: 1 until such a round begins, then 2.
ALTER TABLE page ADD COLUMN orphaned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX orphaned_pages ON page (site) WHERE orphaned != 0;
