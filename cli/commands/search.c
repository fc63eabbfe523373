#include <string.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/owner.h"
#include "cli/settings/values.h"
#include "core/error.h"
#include "proxy/endpoints/json.h"
#include "store/search.h"

typedef struct {
    const WpCall *call;
    WpOwner owner;
    WpQuery query;
} Asking;

static const WpMap *borrow_map(void *owner) {
    return ((const WpOwner *)owner)->map;
}

static void print_results(const WpResults *results) {
    WpListing listing = {.count = results->count};
    for (guint i = 0; i < results->count; i++) {
        const WpResult *item = &results->items[i];
        listing.items[i] = (WpListed){.url = item->section_url,
                                      .title = item->title.text,
                                      .note = *item->why ? item->why : item->snippet.text,
                                      .score = item->score};
    }
    if (results->corrected)
        g_message("these are the results for: %s", results->corrected);
    wp_print_listing(&listing);
}

static gboolean answer(const char *words, void *data, GError **error) {
    Asking *asking = data;
    if (strlen(words) > WP_QUERY_MAX_BYTES)
        return wp_refuse(error, "a query may have at most %d bytes; use fewer words", WP_QUERY_MAX_BYTES);
    asking->query.words = words;
    g_auto(WpResults) results = {.count = 0};
    if (!wp_search(asking->owner.store, &(WpMapLender){.borrow = borrow_map, .data = &asking->owner},
                   &asking->call->settings->rank, &asking->query, &results, error))
        return FALSE;
    if (asking->call->wants_json || wp_call_reads_lines(asking->call))
        wp_print_string(wp_json_results(&results));
    else if (results.count)
        print_results(&results);
    else
        g_message("no page was found");
    return TRUE;
}

static gboolean read_method(WpQuery *query, const char *method, GError **error) {
    if (!method || wp_value_read(&(WpValueForm){.kind = WP_VALUE_CHOICE, .words = WP_SEARCH_METHOD_NAMES},
                                 method, &query->method, error))
        return TRUE;
    g_prefix_error(error, "--method: ");
    return FALSE;
}

static gboolean read_clues(Asking *asking, char **clues, GError **error) {
    WpQuery *query = &asking->query;
    for (; clues && *clues; clues++) {
        if (query->clue_count == WP_QUERY_CLUES)
            return wp_refuse(error, "a search takes at most %d clue pages; give fewer", WP_QUERY_CLUES);
        if (!wp_owner_parse_url(&asking->owner, *clues, &query->clues[query->clue_count], error))
            return FALSE;
        query->clue_count++;
    }
    query->audience = asking->owner.audience;
    query->origin = asking->owner.origin;
    return TRUE;
}

static gboolean run(WpCall *call, GError **error) {
    g_auto(GStrv) clues = NULL;
    g_autofree char *method = NULL;
    const GOptionEntry options[] = {
        {"page", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &clues, "A clue page; repeatable", "URL"},
        {"method", 0, 0, G_OPTION_ARG_FILENAME, &method,
         "spread (the default), agent, or keyword for the words alone", "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    Asking asking = {.call = call};
    if (!wp_call_read(call, options, NULL, error) || !read_method(&asking.query, method, error))
        return FALSE;
    if (!call->arguments[0] && !clues)
        return wp_refuse(error, "there is nothing to search for; give words, or --page URL");
    g_autofree char *words = g_strjoinv(" ", call->arguments);
    gboolean ok = wp_owner_open(&asking.owner, call->settings, error) && read_clues(&asking, clues, error) &&
                  (wp_call_reads_lines(call) ? wp_call_each_line(answer, &asking, error)
                                             : answer(words, &asking, error));
    wp_query_clear(&asking.query);
    wp_owner_close(&asking.owner);
    return ok;
}

const WpCommand wp_search_command = {
    .name = "search",
    .arguments = "WORD...",
    .summary = "Finds pages by their words, by clue pages, or both.",
    .details =
        "With -, each line of standard input is a query, and gets one line of JSON. Unlisted pages are\n"
        "searched too.\n",
    .most_arguments = G_MAXUINT,
    .run = run,
};
