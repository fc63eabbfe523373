#include "proxy/endpoints/json.h"

#include <jansson.h>

#include "core/rank/suggest.h"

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

GString *wp_json_suggestions(const WpListing *listing) {
    json_t *list = json_array();
    for (const WpListed *item = listing->items; item < listing->items + listing->count; item++)
        json_array_append_new(list, json_pack("{ss ss sf ss ss}", "url", item->url, "title", item->title,
                                              "score", item->score, "reason", item->note, "group",
                                              wp_group_name(item->group)));
    return encode(json_pack("{so}", "suggestions", list));
}

GString *wp_json_results(const WpResults *results) {
    json_t *list = json_array();
    for (const WpResult *item = results->items; item < results->items + results->count; item++)
        json_array_append_new(list,
                              json_pack("{ss ss sf ss ss ss ss}", "url", item->url, "title", item->title.text,
                                        "score", item->score, "snippet", item->snippet.text, "section",
                                        item->section, "section_url", item->section_url, "why", item->why));
    return encode(json_pack("{so si ss? si}", "results", list, "total", results->total, "corrected",
                            results->corrected, "touched", results->touched));
}
