#include "core/copy.h"

#include <string.h>
#include <xxhash.h>

#include "core/arrays.h"

static void clear_link(void *data) {
    WpCopyLink *link = data;
    g_free(link->path);
    g_free(link->spelling);
    g_clear_pointer(&link->texts, g_ptr_array_unref);
}

static void clear_section(void *data) {
    WpSection *section = data;
    g_free(section->anchor);
    g_free(section->heading);
}

GArray *wp_sections_new(void) {
    return wp_array_new(sizeof(WpSection), clear_section);
}

WpCopy *wp_copy_new(const char *path, WpCopyKind kind) {
    WpCopy *copy = g_new0(WpCopy, 1);
    copy->path = g_strdup(path);
    copy->kind = kind;
    copy->sections = wp_sections_new();
    copy->links = wp_array_new(sizeof(WpCopyLink), clear_link);
    return copy;
}

void wp_copy_add_link(WpCopy *copy, const char *path, const char *spelling, gboolean in_main) {
    WpCopyLink link = {.path = g_strdup(path), .spelling = g_strdup(spelling), .in_main = in_main};
    g_array_append_val(copy->links, link);
}

WpNofollow wp_nofollow_of(const char *path, gboolean in_main) {
    return XXH32(path, strlen(path), 0) << 1 | !!in_main;
}

void wp_copy_free(WpCopy *copy) {
    if (!copy)
        return;
    g_free(copy->path);
    g_free(copy->spelling);
    g_free(copy->target);
    g_free(copy->target_spelling);
    g_free(copy->title);
    g_free(copy->heading);
    g_free(copy->description);
    g_array_unref(copy->sections);
    g_free(copy->text);
    g_free(copy->etag);
    g_free(copy->last_modified);
    g_array_unref(copy->links);
    g_clear_pointer(&copy->nofollows, g_array_unref);
    g_free(copy);
}

gboolean wp_copy_is_listable(const WpCopy *copy) {
    return copy && copy->kind == WP_COPY_PAGE && !copy->noindex;
}

gboolean wp_referrer_policy_shortens(const char *policy) {
    if (!policy)
        return FALSE;
    g_auto(GStrv) values = g_strsplit(policy, ",", -1);
    for (char **value = values; *value; value++) {
        g_strstrip(*value);
        if (g_ascii_strcasecmp(*value, "origin") == 0 || g_ascii_strcasecmp(*value, "strict-origin") == 0)
            return TRUE;
    }
    return FALSE;
}

guint32 wp_validators_digest(const char *etag, const char *last_modified) {
    if (!etag)
        return 0;
    guint64 date = last_modified ? XXH3_64bits(last_modified, strlen(last_modified)) : 0;
    return (guint32)XXH3_64bits_withSeed(etag, strlen(etag), date) | 1;
}
