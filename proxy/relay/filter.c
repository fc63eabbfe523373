#include "proxy/relay/filter.h"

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

/* `word` is in lower case. */
static gboolean holds(const char *text, const char *end, const char *word) {
    for (gsize length = strlen(word); text + length <= end; text++)
        if ((*text | 0x20) == *word && g_ascii_strncasecmp(text, word, length) == 0)
            return TRUE;
    return FALSE;
}

gboolean wp_may_say_noindex(const GByteArray *html) {
    if (html->len == 0)
        return FALSE;
    const char *text = (const char *)html->data, *end = text + html->len;
    if (memchr(text, 0, (gsize)(end - text))) /* UTF-16 */
        return TRUE;
    while ((text = memchr(text, '<', (gsize)(end - text))) && end - ++text > 4) {
        if ((*text | 0x20) != 'm' || g_ascii_strncasecmp(text, "meta", 4) != 0)
            continue;
        const char *tag_end = memchr(text, '>', (gsize)(end - text));
        if (!tag_end || holds(text, tag_end, "noindex") || holds(text, tag_end, "none"))
            return TRUE;
        text = tag_end;
    }
    return FALSE;
}

/* A gzip stream can run on without giving any text. */
#define MOST_HELD_BYTES (64 * 1024)

struct WpFilter {
    WpFilterPlan plan;
    WpGzipAppend *gzip;
    GByteArray *changed; /* the gzip stream as it would be with a panel, while that is not being written */
    GByteArray *held;    /* the origin's bytes, until the sniff decides */
    GByteArray *copy;
    WpSniff sniff;
    gsize start_length;
    guint8 start[WP_SNIFF_BYTES];
};

static gsize copy_room(const WpFilter *filter) {
    gsize most = filter->plan.copy_bytes;
    return filter->copy ? (filter->plan.glances ? MIN(most, WP_GLANCE_BYTES) : most) - filter->copy->len : 0;
}

static void end_glance(WpFilter *filter) {
    if (filter->plan.glances && filter->copy && !wp_may_say_noindex(filter->copy))
        g_clear_pointer(&filter->copy, g_byte_array_unref);
    filter->plan.glances = FALSE;
}

static void copy_text(WpFilter *filter, const guint8 *text, gsize length) {
    for (gsize taken; (taken = MIN(length, copy_room(filter))) > 0; text += taken, length -= taken) {
        g_byte_array_append(filter->copy, text, (guint)taken);
        if (copy_room(filter) == 0)
            end_glance(filter);
    }
}

static gsize take_text(const guint8 *text, gsize length, void *data) {
    WpFilter *filter = data;
    if (!filter->sniff) {
        gsize taken = MIN(length, sizeof filter->start - filter->start_length);
        memcpy(filter->start + filter->start_length, text, taken);
        filter->start_length += taken;
    }
    copy_text(filter, text, length);
    return MAX(filter->sniff ? 0 : sizeof filter->start - filter->start_length, copy_room(filter));
}

WpFilter *wp_filter_new(const WpFilterPlan *plan) {
    WpFilter *filter = g_new0(WpFilter, 1);
    filter->plan = *plan;
    filter->held = g_byte_array_new();
    filter->copy = plan->copy_bytes ? g_byte_array_new() : NULL;
    if (plan->is_gzip) {
        filter->gzip = wp_gzip_append_new(take_text, filter);
        filter->changed = g_byte_array_new();
    }
    return filter;
}

static void drop_panel(WpFilter *filter) {
    if (filter->plan.panel)
        g_string_free(g_steal_pointer(&filter->plan.panel), TRUE);
}

void wp_filter_free(WpFilter *filter) {
    drop_panel(filter);
    g_clear_pointer(&filter->gzip, wp_gzip_append_free);
    g_clear_pointer(&filter->changed, g_byte_array_unref);
    g_clear_pointer(&filter->held, g_byte_array_unref);
    g_clear_pointer(&filter->copy, g_byte_array_unref);
    g_free(filter);
}

WpSniff wp_filter_sniff(const WpFilter *filter) {
    return filter->sniff;
}

gboolean wp_filter_is_page(const WpFilter *filter) {
    return filter->sniff == WP_SNIFF_DOCUMENT ||
           (filter->sniff == WP_SNIFF_FRAGMENT && filter->plan.takes_fragments);
}

gsize wp_filter_panel_length(const WpFilter *filter) {
    return filter->plan.panel ? filter->plan.panel->len : 0;
}

GByteArray *wp_filter_steal_copy(WpFilter *filter) {
    return g_steal_pointer(&filter->copy);
}

static gboolean changes_gzip(const WpFilter *filter) {
    return filter->gzip && filter->plan.panel;
}

static void release(WpFilter *filter, WpSniff sniff, GByteArray *out) {
    filter->sniff = sniff;
    if (!wp_filter_is_page(filter))
        drop_panel(filter);
    const GByteArray *so_far = changes_gzip(filter) ? filter->changed : filter->held;
    g_byte_array_append(out, so_far->data, so_far->len);
    g_clear_pointer(&filter->held, g_byte_array_unref);
}

static void feed(WpFilter *filter, const guint8 *bytes, gsize length, GByteArray *out) {
    if (filter->sniff && changes_gzip(filter)) {
        wp_gzip_append_feed(filter->gzip, bytes, length, out);
        return;
    }
    if (!filter->gzip)
        take_text(bytes, length, filter);
    else if (!filter->sniff)
        wp_gzip_append_feed(filter->gzip, bytes, length, filter->changed);
    else if (copy_room(filter) > 0)
        wp_gzip_append_feed(filter->gzip, bytes, length, g_byte_array_set_size(filter->changed, 0));

    if (!filter->sniff) {
        WpSniff sniff = wp_sniff(filter->start, filter->start_length, FALSE);
        if (!sniff && filter->held->len + length <= MOST_HELD_BYTES) {
            g_byte_array_append(filter->held, bytes, (guint)length);
            return;
        }
        release(filter, sniff ? sniff : WP_SNIFF_FOREIGN, out);
    }
    if (!changes_gzip(filter))
        g_byte_array_append(out, bytes, (guint)length);
}

/* Most gzip pages come in one piece, and the same as last time. */
void wp_filter_feed(WpFilter *filter, const guint8 *bytes, gsize length, GByteArray *out) {
    WpGzipCache *cache = changes_gzip(filter) && !filter->copy && length > 0 ? filter->plan.cache : NULL;
    filter->plan.cache = NULL;
    WpGzipFinding finding = {0};
    if (cache && wp_gzip_cache_find(cache, filter->plan.origin, bytes, length, &finding)) {
        release(filter, finding.sniff, out);
        if (changes_gzip(filter))
            wp_gzip_append_feed_known(filter->gzip, bytes, &finding.layout, out);
        else
            g_byte_array_append(out, bytes, (guint)length);
        return;
    }
    feed(filter, bytes, length, out);
    finding.sniff = filter->sniff;
    if (cache && finding.sniff && wp_gzip_append_layout(filter->gzip, &finding.layout))
        wp_gzip_cache_keep(cache, &finding);
}

void wp_filter_finish(WpFilter *filter, gboolean is_whole, GByteArray *out) {
    end_glance(filter);
    if (!filter->sniff)
        release(filter, is_whole ? wp_sniff(filter->start, filter->start_length, TRUE) : WP_SNIFF_FOREIGN,
                out);
    const GString *panel = filter->plan.panel;
    if (panel && is_whole && filter->gzip)
        wp_gzip_append_finish(filter->gzip, (const guint8 *)panel->str, panel->len, out);
    else if (panel && is_whole)
        g_byte_array_append(out, (const guint8 *)panel->str, (guint)panel->len);
}
