-- The text index. docs/research/search.md explains it. Words are cut and folded by core/words.h, and stand here
-- between spaces; a lone _ keeps phrases apart, and a word that begins with # is a digest of a whole text.

-- The text as written, for snippets.
CREATE TABLE passage (
    id           INTEGER PRIMARY KEY, -- the page's id * 2^32 + the place of its first word in `body`
    heading_word INTEGER,             -- the place in `headings` of the heading that it begins with
    anchor       TEXT,
    heading      TEXT NOT NULL,
    text         TEXT NOT NULL
);

-- For finding what a mistyped word was meant to be.
CREATE TABLE word (
    text      TEXT PRIMARY KEY,
    backwards TEXT NOT NULL,
    pages     INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX words_by_ending ON word (backwards);

-- A word's stem in the language of a page that has it. One that is its own stem and spelling has no row.
CREATE TABLE stem (
    stem     TEXT NOT NULL,
    word     TEXT NOT NULL,
    spelling TEXT, -- in lower case but with its accents, if that is another
    PRIMARY KEY (stem, word)
) WITHOUT ROWID;
CREATE INDEX stems_of_word ON stem (word);
