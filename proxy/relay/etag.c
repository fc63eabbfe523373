#include "proxy/relay/etag.h"

#include <string.h>

/* Some origins leave out the quotes; the second mark remembers that. */
#define QUOTED_MARK "-wp\""
#define BARE_MARK "-wq\""

char *wp_etag_weaken(const char *etag) {
    if (g_str_has_prefix(etag, "W/"))
        return NULL;
    gsize length = strlen(etag);
    if (length >= 2 && etag[0] == '"' && etag[length - 1] == '"')
        return g_strdup_printf("W/%.*s" QUOTED_MARK, (int)length - 1, etag);
    return g_strconcat("W/\"", etag, BARE_MARK, NULL);
}

/* A tag with its quotes in the wrong place, such as "abc"-gzip, has more of them inside ours. */
static const char *closing_quote(const char *text) {
    const char *quote = strchr(text, '"');
    while (quote && !strchr(", \t", quote[1]))
        quote = strchr(quote + 1, '"');
    return quote;
}

char *wp_etag_restore(const char *list) {
    GString *restored = NULL;
    const char *copied = list;
    for (const char *tag = strstr(list, "W/\""), *end; tag && (end = closing_quote(tag + 3));
         tag = strstr(end + 1, "W/\"")) {
        const char *mark = end + 1 - strlen(QUOTED_MARK);
        gboolean is_quoted = mark >= tag + 3 && g_str_has_prefix(mark, QUOTED_MARK);
        if (!is_quoted && !(mark >= tag + 3 && g_str_has_prefix(mark, BARE_MARK)))
            continue;
        const char *quote = is_quoted ? "\"" : "";
        restored = g_string_append_len(restored ? restored : g_string_new(""), copied, tag - copied);
        g_string_append_printf(restored, "%s%.*s%s", quote, (int)(mark - tag - 3), tag + 3, quote);
        copied = end + 1;
    }
    return restored ? g_string_free(g_string_append(restored, copied), FALSE) : NULL;
}
