#include "ingest/crawl/page_fetch.h"

void wp_page_result_clear(WpPageResult *result) {
    g_clear_pointer(&result->answer, wp_fetched_free);
    g_clear_pointer(&result->copy, wp_copy_free);
}

/* A file's validators do not change with the headers that the server puts on it, so a 304 can neither
 * take a noindex back nor be believed when it brings one. */
static WpFetched *ask(const WpPageSource *source, const char *address, const WpCopy *known) {
    WpFetchRequest request = {.origin = source->site->origin,
                              .path = address,
                              .html_only = TRUE,
                              .max_bytes = source->reading->page_bytes};
    if (known) {
        WpFetchRequest conditional = request;
        conditional.etag = known->etag;
        conditional.last_modified = known->last_modified;
        WpFetched *answer = wp_fetch(source->fetcher, &conditional);
        if (answer->status != 304 || !(wp_robots_tag_has(answer->robots_tag, "noindex") ||
                                       wp_robots_tag_has(answer->robots_tag, "nofollow")))
            return answer;
        wp_fetched_free(answer);
    }
    return wp_fetch(source->fetcher, &request);
}

static WpCopy *read_page(const WpPageSource *source, const char *url, const WpFetched *answer) {
    WpDocument document = {.url = url,
                           .aliases = source->site->aliases,
                           .content_type = answer->content_type,
                           .robots_tag = answer->robots_tag,
                           .referrer_policy = answer->referrer_policy,
                           .body = answer->body->data,
                           .length = answer->body->len};
    WpCopy *copy = wp_page_read(&document, source->reading);
    if (copy && copy->kind == WP_COPY_PAGE) {
        copy->etag = g_strdup(answer->etag);
        copy->last_modified = g_strdup(answer->last_modified);
    }
    return copy;
}

static WpPageResult fetch_address(const WpPageSource *source, const char *path, const char *address,
                                  const WpCopy *known) {
    if (known && (known->kind != WP_COPY_PAGE || known->noindex ||
                  !g_str_equal(known->spelling ? known->spelling : known->path, address)))
        known = NULL;
    WpPageResult result = {.answer = ask(source, address, known)};
    const WpFetched *answer = result.answer;
    if (answer->trouble || (known && answer->status == 304))
        return result;
    g_autofree char *url = g_strconcat(source->site->origin, address, NULL);
    if (answer->body)
        result.copy = read_page(source, url, answer);
    if (!result.copy)
        result.copy = wp_copy_from_status(source->site, path, url, answer->status, answer->location);
    return result;
}

static gboolean redirects_to_itself(const WpCopy *copy) {
    return copy && copy->target && g_str_equal(copy->target, copy->path);
}

/* Whether the site gave a page, or the way to another. */
static gboolean leads_somewhere(const WpPageResult *result) {
    if (!result->copy)
        return !result->answer->trouble;
    return result->copy->kind == WP_COPY_PAGE || (result->copy->target && !redirects_to_itself(result->copy));
}

static char *spelling_in_redirect(const WpPageSource *source, const WpPageResult *result) {
    g_autofree char *url = g_strconcat(source->site->origin, result->copy->path, NULL);
    g_auto(WpUrl) target = {0};
    return wp_url_parse(&target, url, result->answer->location) ? g_steal_pointer(&target.spelling) : NULL;
}

WpPageResult wp_page_fetch(const WpPageSource *source, const char *path, const char *spelling,
                           const WpCopy *stored, gboolean conditional) {
    const WpCopy *known = conditional ? stored : NULL;
    WpPageResult result = fetch_address(source, path, path, known);
    g_autofree char *named = redirects_to_itself(result.copy) ? spelling_in_redirect(source, &result) : NULL;
    if (named || !spelling)
        spelling = named ? named : stored ? stored->spelling : NULL;

    gboolean worth_another_try = result.answer->status != 0 && result.answer->retry_after == 0;
    if (spelling && worth_another_try && !leads_somewhere(&result) &&
        wp_robots_allow(source->robots, spelling)) {
        WpPageResult second = fetch_address(source, path, spelling, known);
        /* A missing index.html says nothing about a folder address that is only failing for now. */
        gboolean decides = leads_somewhere(&second) || named || (stored && stored->spelling);
        wp_page_result_clear(decides ? &result : &second);
        if (decides)
            result = second;
    }
    if (redirects_to_itself(result.copy)) { /* as a site does that wants a cookie first */
        wp_copy_free(result.copy);
        result.copy = wp_copy_new(path, WP_COPY_CLOSED);
    }
    return result;
}
