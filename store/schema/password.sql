-- The admin password, as an Argon2id hash in libsodium's text form.
CREATE TABLE password (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    hash TEXT NOT NULL
);
