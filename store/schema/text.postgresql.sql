-- The two tables of text.sqlite.sql, with `posting` in the place of FTS5.

CREATE TABLE page_words (
    rowid    BIGINT PRIMARY KEY,
    title    TEXT COLLATE "C" NOT NULL,
    headings TEXT COLLATE "C" NOT NULL,
    body     TEXT COLLATE "C" NOT NULL,
    address  TEXT COLLATE "C" NOT NULL
);

CREATE TABLE link_words (
    rowid BIGINT PRIMARY KEY,
    words TEXT COLLATE "C" NOT NULL
);

-- Where each word stands in each row of those two. Their triggers keep it; their rows are never updated.
CREATE TABLE posting (
    word   TEXT COLLATE "C" NOT NULL,
    rowid  BIGINT NOT NULL,
    places BYTEA NOT NULL, -- 32-bit big-endian words: the place * 4 + the column, both from 0
    PRIMARY KEY (word, rowid)
);

CREATE PROCEDURE post_words(id BIGINT, VARIADIC columns TEXT[]) LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO posting
        SELECT word, id, string_agg(int4send(CAST((place - 1) * 4 + field - 1 AS INTEGER)), '')
        FROM unnest(columns) WITH ORDINALITY AS fields(words, field),
            unnest(string_to_array(words, ' ')) WITH ORDINALITY AS places(word, place)
        WHERE word NOT IN ('', '_') GROUP BY word;
END $$;

-- By the words, as an index by rowid would be as large again.
CREATE PROCEDURE unpost_words(id BIGINT, VARIADIC columns TEXT[]) LANGUAGE plpgsql AS $$
DECLARE held TEXT;
BEGIN
    FOR held IN SELECT DISTINCT unnest(string_to_array(array_to_string(columns, ' '), ' ')) LOOP
        DELETE FROM posting WHERE word = held COLLATE "C" AND rowid = id;
    END LOOP;
END $$;

CREATE FUNCTION follow_page_words() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN
        CALL post_words(new.rowid, new.title, new.headings, new.body, new.address);
    ELSE
        CALL unpost_words(old.rowid, old.title, old.headings, old.body, old.address);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER postings_follow AFTER INSERT OR DELETE ON page_words
    FOR EACH ROW EXECUTE FUNCTION follow_page_words();

CREATE FUNCTION follow_link_words() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN
        CALL post_words(new.rowid, new.words);
    ELSE
        CALL unpost_words(old.rowid, old.words);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER postings_follow AFTER INSERT OR DELETE ON link_words
    FOR EACH ROW EXECUTE FUNCTION follow_link_words();

CREATE FUNCTION delete_stems_of_word() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM stem WHERE word = old.text;
    RETURN NULL;
END $$;
CREATE TRIGGER stems_go_with_word AFTER DELETE ON word FOR EACH ROW EXECUTE FUNCTION delete_stems_of_word();
