/* core/search/matches.h: a query's terms, and what the text index says of them. */
#pragma once
#include "core/map/visibility.h"

/* A query as the terms to look for. Any text is a query. */

#define WP_QUERY_MAX_BYTES 1000
#define WP_QUERY_WORDS 24
#define WP_MOST_TERMS 32

typedef enum {
    WP_TERM_WORD,
    WP_TERM_PAIR,   /* of unspaced characters; the next pair overlaps it */
    WP_TERM_NAME,   /* several of the words as one, such as sqlite3_open */
    WP_TERM_QUOTED, /* several of the words, in just this order */
    WP_TERM_WHOLE,  /* the query's digest */
} WpTermKind;

typedef struct {
    WpTermKind kind;
    const char *text;           /* folded words, with spaces between */
    gsize first_byte, end_byte; /* in the query */
    gboolean is_open;           /* the reader means only its beginning */
    gboolean is_exact;          /* it stands alone between quotes */
    guint pages;                /* visible ones with any form of it; the index fills this in */
} WpTerm;

/* A bit for each term. */
typedef guint32 WpTermSet;

/* One thing that the index is asked for. */
typedef struct {
    guint term;
    const char *text;
    gboolean is_prefix;
    float weight; /* 1 for the term as typed */
} WpForm;

typedef struct {
    WpTerm items[WP_MOST_TERMS]; /* words and pairs first, in the query's order */
    guint count, word_count;
    GArray *forms; /* of WpForm; a term's best comes before its others */
    GStringChunk *text;
} WpTerms;

/* `query` is valid UTF-8. Each term starts with one form, as typed. */
WpTerms *wp_terms_parse(const char *query, gboolean is_typing);
void wp_terms_free(WpTerms *terms);

/* Another word with the same stem. */
void wp_terms_add_variant(WpTerms *terms, guint term, const char *word);
/* Lets a word or name stand for longer ones too; FALSE if it is too short. Call it after adding the
 * variants. */
gboolean wp_terms_add_prefix(WpTerms *terms, guint term);

/* How much it says that a page has the term, on a site of so many pages; 0 if none has. */
float wp_term_rarity(const WpTerm *term, guint pages);

/* FALSE if what the reader is after is on no page, and only words such as "the" are left. */
gboolean wp_terms_say_enough(const WpTerms *terms, guint pages);

/* Which pages are worth reading. */
typedef struct {
    WpTermSet any; /* they have one of these: the rarest words, and the longer terms */
    WpTermSet all; /* and, where that would still be very many pages, each of these */
} WpSieve;

WpSieve wp_sieve_for(const WpTerms *terms, guint pages);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTerms, wp_terms_free)

/* What the text index says of a query's terms, gathered page by page.
 *
 * The index's own scores take word frequencies from every stored page, so they would tell a stranger how many
 * hidden pages hold a word. Nothing is gathered here from a page that the audience may not see.
 * Ownership: the terms and the visible pages outlive the matches. */

/* The index's columns. */
typedef enum {
    WP_FIELD_TITLE,
    WP_FIELD_HEADINGS,
    WP_FIELD_BODY,
    WP_FIELD_ADDRESS,
    WP_FIELD_COUNT,
} WpField;

/* Which pages an audience may see, copied so that the map need not be held while the disk is read. */
typedef struct {
    guint8 *is_visible; /* by page id */
    guint length, pages;
} WpVisiblePages;

WpVisiblePages wp_visible_pages(const WpMap *map, const WpAudience *audience);

static inline gboolean wp_is_visible(const WpVisiblePages *visible, gint64 page) {
    return page < visible->length && visible->is_visible[page];
}

typedef struct {
    guint32 place; /* in words, from the field's start */
    guint16 form;
} WpHit;

/* The place in a field where most of the words stand close together. */
typedef struct {
    guint32 place;
    guint8 words;
} WpSpot;

/* Room for the hits in one field of one page. */
typedef struct {
    WpHit *items;
    guint count, room;
} WpHits;

typedef struct {
    float in_field[WP_FIELD_COUNT];
    float in_links; /* pages whose links to this one have the term */
} WpCounts;

typedef struct {
    WpPageId page;
    WpTermSet held, linked;
    WpTermSet paired[WP_FIELD_COUNT]; /* words that are somewhere followed by the query's next */
    guint16 phrases[WP_FIELD_COUNT];  /* of all the words in order */
    guint32 full_links;               /* pages whose links to this one have all the words */
    WpSpot in_headings, in_body;
    WpCounts counts[]; /* by term */
} WpMatch;

typedef struct {
    const WpTerms *terms;
    const WpVisiblePages *visible;
    GArray *items;    /* of WpMatch with its counts */
    guint32 *numbers; /* by page id: its match's index, plus one */
    GArray *terms_at; /* WpTermSet by place; all 0 between pages */
} WpMatches;

WpMatches *wp_matches_new(const WpTerms *terms, const WpVisiblePages *visible);
void wp_matches_free(WpMatches *matches);

/* Each field's hits, in the order of the forms. */
void wp_matches_add_page(WpMatches *matches, WpPageId page, const WpHits hits[WP_FIELD_COUNT]);
/* A visible page links to `to` with these forms' weights, by term, in its text. */
void wp_matches_add_link(WpMatches *matches, WpPageId to, const float weights[WP_MOST_TERMS]);

WpMatch *wp_matches_at(const WpMatches *matches, guint index);
/* NULL if the page has none. */
WpMatch *wp_matches_find(const WpMatches *matches, WpPageId page);
/* Moves what links say of a redirect or a merged page to the page that it stands for. */
void wp_matches_follow_redirects(WpMatches *matches, const WpMap *map);
