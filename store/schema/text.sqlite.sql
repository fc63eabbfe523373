-- rowid is the page's id.
CREATE VIRTUAL TABLE page_words USING fts5(
    title, headings, body, address,
    tokenize = "ascii tokenchars '_+#'", columnsize = 0
);

-- What one page's main content calls another. rowid is the first one's id * 2^32 + the second one's.
CREATE VIRTUAL TABLE link_words USING fts5(
    words,
    tokenize = "ascii tokenchars '_+#'", columnsize = 0
);

CREATE TRIGGER stems_go_with_word AFTER DELETE ON word BEGIN
    DELETE FROM stem WHERE word = old.text;
END;
