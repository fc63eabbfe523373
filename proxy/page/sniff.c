#include "proxy/page/sniff.h"

#include <string.h>

static gboolean is_foreign(const guint8 *start) {
    static const char *const marks[] = {"\xff\xfe", "\xfe\xff", "\x1f\x8b"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (memcmp(start, marks[i], 2) == 0)
            return TRUE;
    return start[0] == 0 || start[1] == 0;
}

/* Past a byte order mark, spaces and comments; `end` if the text stops inside one. */
static const char *skip_preamble(const char *text, const char *end) {
    gsize mark = (gsize)MIN(3, end - text);
    if (memcmp(text, "\xef\xbb\xbf", mark) == 0)
        text += mark;
    while (text < end) {
        if (g_ascii_isspace(*text)) {
            text++;
        } else if (memcmp(text, "<!--", (gsize)MIN(4, end - text)) == 0) {
            const char *close = memmem(text, (gsize)(end - text), "-->", 3);
            text = close ? close + 3 : end;
        } else {
            break;
        }
    }
    return text;
}

WpSniff wp_sniff(const guint8 *start, gsize length, gboolean is_whole_body) {
    static const char *const openers[] = {"<!doctype", "<html", "<head", "<body", "<title", "<meta", "<?xml"};
    gboolean must_decide = is_whole_body || length >= WP_SNIFF_BYTES;
    if (length < 2)
        return must_decide ? WP_SNIFF_FOREIGN : WP_SNIFF_UNDECIDED;
    if (is_foreign(start))
        return WP_SNIFF_FOREIGN;
    const char *end = (const char *)start + length;
    const char *text = skip_preamble((const char *)start, end);
    gsize left = (gsize)(end - text);
    for (gsize i = 0; i < G_N_ELEMENTS(openers); i++) {
        gsize needed = strlen(openers[i]);
        if (g_ascii_strncasecmp(text, openers[i], MIN(left, needed)) != 0)
            continue;
        if (left > needed && !g_ascii_isalnum(text[needed]) && text[needed] != '-')
            return WP_SNIFF_DOCUMENT;
        if (left <= needed && !is_whole_body) /* only a page has so long a preamble */
            return must_decide ? WP_SNIFF_DOCUMENT : WP_SNIFF_UNDECIDED;
    }
    return WP_SNIFF_FRAGMENT;
}
