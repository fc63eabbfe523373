#include "proxy/endpoints/json.h"

#include <jansson.h>

#include "core/rank/suggest.h"

static int append(const char *bytes, size_t length, void *out) {
    g_string_append_len(out, bytes, (gssize)length);
    return 0;
}

static GString *encode(const WpListing *listing, const char *list_name, const char *note_name,
                       gboolean has_groups) {
    json_auto_t *list = json_array();
    for (guint i = 0; i < listing->count; i++) {
        const WpListed *item = &listing->items[i];
        json_array_append_new(list, json_pack("{ss ss sf ss ss*}", "url", item->url, "title", item->title,
                                              "score", item->score, note_name, item->note, "group",
                                              has_groups ? wp_group_name(item->group) : NULL));
    }
    json_auto_t *answer = json_pack("{sO}", list_name, list);
    GString *out = g_string_new("");
    json_dump_callback(answer, append, out, JSON_REAL_PRECISION(6));
    return g_string_append_c(out, '\n');
}

GString *wp_json_suggestions(const WpListing *listing) {
    return encode(listing, "suggestions", "reason", TRUE);
}

GString *wp_json_results(const WpListing *listing) {
    return encode(listing, "results", "snippet", FALSE);
}
