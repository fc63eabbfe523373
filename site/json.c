#include "site/json.h"

#include <jansson.h>
#include <math.h>

#include "core/rank/suggest.h"
#include "templates/template.h"

#define USUAL_BYTES 4000

static int append(const char *bytes, size_t length, void *out) {
    g_string_append_len(out, bytes, (gssize)length);
    return 0;
}

/* Takes `answer`. */
static GString *encode(json_t *answer) {
    GString *out = g_string_new("");
    json_dump_callback(answer, append, out, JSON_REAL_PRECISION(6));
    json_decref(answer);
    return g_string_append_c(out, '\n');
}

static const char *say(const WpWording *wording, WpPhrase phrase) {
    return wording ? wording->of[phrase] : wp_phrase_english(phrase);
}

/* Every view asks for suggestions, and building a tree of them cost as much as ranking. So these are written
 * straight out, byte for byte as Jansson would. */

static inline void put(GString *out, const char *text) {
    wp_append_bytes(out, text, strlen(text));
}

static void put_escape(GString *out, char byte) {
    static const char named[] = "\"\\\b\f\n\r\t";
    const char *found = strchr(named, byte);
    if (found)
        g_string_append_c(g_string_append_c(out, '\\'), "\"\\bfnrt"[found - named]);
    else
        g_string_append_printf(out, "\\u%04X", (guint)byte);
}

static void put_string(GString *out, const char *text) {
    g_autofree char *mended =
        g_utf8_validate_len(text, strlen(text), NULL) ? NULL : g_utf8_make_valid(text, -1);
    put(out, "\"");
    for (const char *at = mended ? mended : text; *at;) {
        const char *start = at;
        while ((guchar)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        wp_append_bytes(out, start, (gsize)(at - start));
        if (*at)
            put_escape(out, *at++);
    }
    put(out, "\"");
}

/* Six significant digits of a fraction, without printf. FALSE where that would use an exponent, or might
 * round the other way. */
static gboolean put_fraction(GString *out, double value) {
    if (!(value >= 1e-4 && value < 0.99))
        return FALSE;
    char text[] = "0.000000000";
    gsize length = sizeof "0.123456" - 1;
    value *= 1e6;
    while (value < 1e5) {
        value *= 10;
        length++;
    }
    guint digits = (guint)(value + 0.5);
    if (length >= sizeof text || fabs(value - digits) > 0.499)
        return FALSE;
    for (gsize place = length; digits; digits /= 10)
        text[--place] = (char)('0' + digits % 10);
    while (text[length - 1] == '0')
        length--;
    wp_append_bytes(out, text, length);
    return TRUE;
}

static void put_score(GString *out, double score) {
    if (put_fraction(out, score))
        return;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.6g", isfinite(score) ? score : 0);
    const char *exponent = strchr(text, 'e');
    if (!exponent) {
        put(out, text);
        put(out, strchr(text, '.') ? "" : ".0");
        return;
    }
    wp_append_bytes(out, text, (gsize)(exponent - text));
    put(out, exponent[1] == '-' ? "e-" : "e");
    put(out, exponent + strspn(exponent, "e+-0"));
}

static void put_suggestion(GString *out, const WpListed *item, const WpWording *wording) {
    put(out, "{\"url\": ");
    put_string(out, item->url);
    put(out, ", \"title\": ");
    put_string(out, item->title);
    put(out, ", \"score\": ");
    put_score(out, item->score);
    put(out, ", \"reason\": ");
    put_string(out, say(wording, item->reason));
    put(out, ", \"group\": ");
    put_string(out, wp_group_name(item->group));
    put(out, "}");
}

static void put_wording(GString *out, const WpWording *wording) {
    put(out, ", \"wording\": {\"language\": ");
    put_string(out, wording->language);
    for (WpPhrase phrase = WP_NO_PHRASE + 1; phrase < WP_FIRST_CAPTION; phrase++) {
        put(out, ", \"");
        put(out, wp_phrase_name(phrase));
        put(out, "\": ");
        put_string(out, wording->of[phrase]);
    }
    put(out, "}");
}

static void put_options(GString *out, const WpSettings *settings) {
    put(out, ", \"options\": {\"selector\": ");
    put_string(out, settings->panel.selector);
    put(out, ", \"search_box\": ");
    put_string(out, settings->panel.search_box);
    put(out, settings->panel.has_captions ? ", \"captions\": true}" : ", \"captions\": false}");
}

GString *wp_json_suggestions(const WpListing *listing, const WpWording *wording, const WpSettings *panel) {
    GString *out = g_string_sized_new(USUAL_BYTES);
    put(out, "{\"suggestions\": [");
    for (guint i = 0; i < listing->count; i++) {
        put(out, i ? ", " : "");
        put_suggestion(out, &listing->items[i], wording);
    }
    put(out, "]");
    if (panel) {
        put_wording(out, wording);
        put_options(out, panel);
    }
    put(out, "}\n");
    return out;
}

GString *wp_json_no_panel(void) {
    return encode(json_pack("{s[] sb}", "suggestions", "panel", FALSE));
}

/* The text in pieces, of which every second is marked. Offsets would be in bytes here, and in UTF-16 units
 * for a script. */
static json_t *pieces_of(const WpMarkedText *marked) {
    json_t *pieces = json_array();
    guint done = 0;
    for (guint i = 0; i < marked->mark_count; i++) {
        guint start = marked->marks[i].start;
        json_array_append_new(pieces, json_stringn(marked->text + done, start - done));
        done = marked->marks[i].end;
        json_array_append_new(pieces, json_stringn(marked->text + start, done - start));
    }
    json_array_append_new(pieces, json_string(marked->text + done));
    return pieces;
}

static json_t *result_json(const WpResult *item, const WpWording *wording) {
    g_autofree char *why = wp_result_why(item, say(wording, item->why));
    return json_pack("{ss ss sf ss ss ss ss ss so* s{so so}}", "url", item->url, "title", item->title.text,
                     "score", item->score, "snippet", item->snippet.text, "section", item->section,
                     "section_url", item->section_url, "landing_url", item->landing_url, "why", why,
                     "recommended", wp_result_is_recommended(item) ? json_true() : NULL, "marked", "title",
                     pieces_of(&item->title), "snippet", pieces_of(&item->snippet));
}

static json_t *folders_json(const WpResults *results) {
    json_t *list = results->folder_count ? json_array() : NULL;
    for (const WpOfferedFolder *folder = results->folders; folder < results->folders + results->folder_count;
         folder++)
        json_array_append_new(list, json_pack("{ss ss sb}", "path", folder->path, "title", folder->title,
                                              "chosen", folder->is_chosen));
    return list;
}

GString *wp_json_results(const WpResults *results, const WpWording *wording) {
    json_t *list = json_array();
    for (const WpResult *item = results->items; item < results->items + results->count; item++)
        json_array_append_new(list, result_json(item, wording));
    return encode(json_pack("{so si sb ss? ss? si so*}", "results", list, "total", results->total, "has_more",
                            results->has_more, "corrected", results->corrected, "missing", results->missing,
                            "touched", results->touched, "folders", folders_json(results)));
}

GString *wp_json_completions(const char *query, const WpResults *results) {
    json_t *titles = json_array();
    json_t *snippets = json_array();
    json_t *urls = json_array();
    for (const WpResult *item = results->items; item < results->items + results->count; item++) {
        json_array_append_new(titles, json_string(item->title.text));
        json_array_append_new(snippets, json_string(item->snippet.text));
        json_array_append_new(urls, json_string(item->url));
    }
    return encode(json_pack("[sooo]", query, titles, snippets, urls));
}
