#include "proxy/relay/validators.h"

#include <curl/curl.h>

/* Ours are W/"TEXT-wX", where X says what TEXT was. */
typedef enum {
    NOT_OURS = 0,
    OF_STRONG = 'p',
    OF_WEAK = 'w',
    OF_BARE = 'q', /* some origins leave out the quotes */
    OF_DATE = 'd',
    OF_SHARED_DATE = 'v', /* the origin has other bodies of that date, by its Vary */
} Kind;

static gboolean is_dated(Kind kind) {
    return kind == OF_DATE || kind == OF_SHARED_DATE;
}

#define OPENING "W/\""
#define OPENING_BYTES 3
#define MARK_BYTES 4

typedef struct {
    const char *start;
    gsize length;
} Tag;

/* A tag with its quotes in the wrong place, such as "abc"-gzip, has more of them inside ours. */
static const char *closing_quote(const char *text) {
    const char *quote = strchr(text, '"');
    while (quote && !strchr(", \t", quote[1]))
        quote = strchr(quote + 1, '"');
    return quote;
}

/* Moves to the list's next element. Begin with the list, and a length of 0. */
static gboolean next_tag(Tag *tag) {
    const char *at = tag->start + tag->length;
    at += strspn(at, ", \t");
    const char *opening = g_str_has_prefix(at, "W/") ? at + 2 : at;
    const char *end = *opening == '"' ? closing_quote(opening + 1) : NULL;
    *tag = (Tag){at, end ? (gsize)(end + 1 - at) : *opening == '"' ? strlen(at) : strcspn(at, ",")};
    return tag->length > 0;
}

static Kind kind_of(Tag tag) {
    if (tag.length < OPENING_BYTES + MARK_BYTES || !g_str_has_prefix(tag.start, OPENING))
        return NOT_OURS;
    const char *mark = tag.start + tag.length - MARK_BYTES;
    return g_str_has_prefix(mark, "-w") && strchr("pwqdv", mark[2]) && mark[3] == '"' ? (Kind)mark[2]
                                                                                      : NOT_OURS;
}

static char *mark(const char *text, gsize length, Kind kind) {
    GString *tag = g_string_append_len(g_string_new(OPENING), text, (gssize)length);
    return g_string_free(g_string_append(tag, (char[]){'-', 'w', (char)kind, '"', '\0'}), FALSE);
}

char *wp_etag_mark(const char *etag) {
    gsize length = strlen(etag);
    gboolean is_closed = g_str_has_suffix(etag, "\"");
    if (is_closed && length >= 2 && *etag == '"')
        return mark(etag + 1, length - 2, OF_STRONG);
    if (is_closed && length > OPENING_BYTES && g_str_has_prefix(etag, OPENING))
        return mark(etag + OPENING_BYTES, length - OPENING_BYTES - 1, OF_WEAK);
    return mark(etag, length, OF_BARE);
}

/* The origin's ETag or date. */
static char *unmark(Tag tag) {
    Kind kind = kind_of(tag);
    char *text = g_strndup(tag.start + OPENING_BYTES, tag.length - OPENING_BYTES - MARK_BYTES);
    if (is_dated(kind))
        return g_strdelimit(g_strdelimit(text, "_", ' '), ".", ',');
    if (kind == OF_BARE)
        return text;
    char *quoted = g_strconcat(kind == OF_WEAK ? OPENING : "\"", text, "\"", NULL);
    g_free(text);
    return quoted;
}

static void append(GString *list, const char *element, gsize length) {
    g_string_append_len(g_string_append(list, list->len ? ", " : ""), element, (gssize)length);
}

static char *steal_unless_empty(GString *list) {
    return g_string_free(list, list->len == 0);
}

static gboolean has_ours(const char *list) {
    for (Tag tag = {list, 0}; list && next_tag(&tag);)
        if (kind_of(tag))
            return TRUE;
    return FALSE;
}

/* The tags of the wanted body, as the origin knows them. For either body, one that was made from a date stays
 * as it is: an If-Match must fail rather than vanish. */
static char *select_tags(const char *list, WpWantedBody wanted) {
    GString *selected = g_string_new("");
    for (Tag tag = {list, 0}; next_tag(&tag);) {
        Kind kind = kind_of(tag);
        if (kind && !is_dated(kind) && wanted != WP_WANTS_ORIGINAL) {
            g_autofree char *own = unmark(tag);
            append(selected, own, strlen(own));
        } else if (wanted == WP_WANTS_EITHER || (!kind && wanted == WP_WANTS_ORIGINAL)) {
            append(selected, tag.start, tag.length);
        }
    }
    return steal_unless_empty(selected);
}

char *wp_etag_restore(const char *list) {
    return has_ours(list) ? select_tags(list, WP_WANTS_EITHER) : NULL;
}

static Tag find_date_tag(const char *list) {
    Tag tag = {list, 0};
    while (next_tag(&tag) && !is_dated(kind_of(tag)))
        continue;
    return tag;
}

char *wp_etag_with_panel(const WpResponse *response) {
    const char *etag = wp_response_header(response, "ETag");
    if (etag)
        return wp_etag_mark(etag);
    const char *date = wp_response_header(response, "Last-Modified");
    if (!date || !*date || strpbrk(date, "_.\"\t"))
        return NULL;
    g_autofree char *vary = wp_headers_join(&response->headers, "Vary");
    Kind kind = vary && g_ascii_strcasecmp(vary, "Accept-Encoding") != 0 ? OF_SHARED_DATE : OF_DATE;
    return g_strdelimit(g_strdelimit(mark(date, strlen(date), kind), " ", '_'), ",", '.');
}

static gboolean match_weakly(Tag tag, const char *etag) {
    if (g_str_has_prefix(tag.start, "W/"))
        tag = (Tag){tag.start + 2, tag.length - 2};
    etag += g_str_has_prefix(etag, "W/") ? 2 : 0;
    return tag.length == strlen(etag) && memcmp(tag.start, etag, tag.length) == 0;
}

/* The held tag itself where possible: nginx weakens a gzip page's tag, but not that of its 304. */
char *wp_etag_confirmed(const WpRequest *request, const WpResponse *response) {
    g_autofree char *held = wp_headers_join(&request->headers, "If-None-Match");
    if (!has_ours(held))
        return NULL;
    const char *etag = wp_response_header(response, "ETag");
    for (Tag tag = {held, 0}; next_tag(&tag);) {
        g_autofree char *own = kind_of(tag) ? unmark(tag) : NULL;
        if (own && (!etag || match_weakly((Tag){own, strlen(own)}, etag)))
            return g_strndup(tag.start, tag.length);
    }
    return wp_etag_with_panel(response);
}

WpConditions wp_conditions_for_origin(const WpRequest *request, WpWantedBody wanted) {
    /* No part of the origin's body can complete one with a panel. */
    WpConditions conditions = {.drops_range = has_ours(wp_request_header(request, "If-Range"))};
    const char *required = wp_request_header(request, "If-Match");
    if (required && *required && find_date_tag(required).length == strlen(required))
        conditions.unmodified_since = unmark(find_date_tag(required));
    g_autofree char *held = wp_headers_join(&request->headers, "If-None-Match");
    if (!has_ours(held)) {
        /* A date alone may be that of a copy from before there was a panel. */
        conditions.replaces_validators = wanted == WP_WANTS_PANEL && g_strcmp0(held, "*") != 0;
        return conditions;
    }
    conditions.replaces_validators = TRUE;
    Tag dated = find_date_tag(held);
    if (dated.length < strlen(held))
        conditions.none_match = select_tags(held, wanted);
    const char *since = wp_request_header(request, "If-Modified-Since");
    /* A browser that holds another variant, as after signing out, sends its tag but on purpose no date. */
    gboolean trusts_date = dated.length && (since || kind_of(dated) == OF_DATE);
    /* Beside a tag the date should count for nothing, but some origins go by it alone. */
    if (wanted != WP_WANTS_ORIGINAL && conditions.none_match)
        conditions.modified_since = g_strdup(since);
    else if (wanted != WP_WANTS_ORIGINAL && trusts_date)
        conditions.modified_since = unmark(dated);
    return conditions;
}

void wp_conditions_clear(WpConditions *conditions) {
    g_free(conditions->none_match);
    g_free(conditions->unmodified_since);
    g_free(conditions->modified_since);
}

/* -1 unless Last-Modified tells this body from others. A program that makes one for each request often gives
 * the present time or its own file's, and would never answer 304 itself. */
static time_t telling_date(const WpResponse *response) {
    static const char *const made_anew[] = {"private", "no-cache", "no-store"};
    for (gsize i = 0; i < G_N_ELEMENTS(made_anew); i++)
        if (wp_headers_list_has(&response->headers, "Cache-Control", made_anew[i]))
            return -1;
    const char *date = wp_response_header(response, "Last-Modified");
    const char *now = wp_response_header(response, "Date");
    time_t modified = date ? curl_getdate(date, NULL) : -1;
    return now && modified >= curl_getdate(now, NULL) ? -1 : modified;
}

gboolean wp_request_holds(const WpRequest *request, const WpResponse *response) {
    if (response->status != 200)
        return FALSE;
    g_autofree char *held = wp_headers_join(&request->headers, "If-None-Match");
    if (held) {
        const char *etag = wp_response_header(response, "ETag");
        for (Tag tag = {held, 0}; etag && next_tag(&tag);)
            if (match_weakly(tag, etag))
                return TRUE;
        return FALSE;
    }
    const char *since = wp_request_header(request, "If-Modified-Since");
    time_t modified = since ? telling_date(response) : -1;
    return modified >= 0 && modified <= curl_getdate(since, NULL);
}

gboolean wp_header_updates_copy(const WpHeader *header) {
    static const char *const names[] = {"Age",     "Cache-Control", "Content-Location", "Date",       "ETag",
                                        "Expires", "Last-Modified", "Server",           "Set-Cookie", "Vary",
                                        "Via"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (wp_header_is(header, names[i]))
            return TRUE;
    return g_ascii_strncasecmp(header->name, "Access-Control-", strlen("Access-Control-")) == 0;
}
