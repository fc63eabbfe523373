-- See store/retention.h. Times are Unix seconds.
ALTER TABLE state ADD COLUMN clock INTEGER NOT NULL DEFAULT 0; -- as last read
UPDATE state SET clock = coalesce((SELECT stored_at FROM event ORDER BY id DESC LIMIT 1), unixepoch());

CREATE TABLE clock_jump (
    landed_at INTEGER PRIMARY KEY,
    seconds   INTEGER NOT NULL
);
