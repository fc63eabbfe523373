-- Addresses that readers clicked through to and that were not there. Events name them by number.
CREATE TABLE missing (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    site INTEGER NOT NULL,
    path TEXT NOT NULL,
    UNIQUE (site, path)
);
