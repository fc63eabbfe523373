-- The remote site that try has shown at a loopback address; else ''.
ALTER TABLE site ADD COLUMN tried TEXT NOT NULL DEFAULT '';
-- The event as of which sites or pages changed in a way that no event tells. An older map must be loaded again.
ALTER TABLE state ADD COLUMN rewritten_at INTEGER NOT NULL DEFAULT 0;
