#include "ingest/focus.h"

#include <string.h>
#include <xxhash.h>

#include "core/url.h"

/* Past these, only the readers' own pages and their links are added. */
#define MOST_LEADS 20000
#define MOST_SITEMAP_LEADS 2000
#define MOST_ODD_QUERIES 10

typedef enum {
    NEARNESS_ODD_QUERY, /* more parameters than the readers' pages have: edit, sort, print */
    NEARNESS_ELSEWHERE,
    NEARNESS_IN_MENU, /* of a reader's page */
    NEARNESS_IN_MAIN,
    NEARNESS_INDEX, /* "/a/" or "/a.html", for a reader's "/a/b" to which nothing leads yet */
    NEARNESS_OPENED,
} Nearness;

typedef struct {
    WpLead lead;
    guint depth;
    gboolean waits;
    Nearness by_link;
    Nearness nearness;
    guint shared_folders;
} Entry;

struct WpFocus {
    guint most_depth, sitemap_leads, odd_queries_read;
    GPtrArray *entries;  /* in the order in which they were met */
    GHashTable *by_path; /* to Entry */
    GArray *in_sitemap;  /* guint64 digests, since a sitemap is too large to keep */
    GQueue opened;       /* of char *, newest first */
};

static void entry_free(void *data) {
    Entry *entry = data;
    g_free(entry->lead.path);
    g_free(entry->lead.spelling);
    g_free(entry);
}

static guint count_of(const char *text, gsize length, const char *characters) {
    guint count = 0;
    for (gsize i = 0; i < length; i++)
        count += strchr(characters, text[i]) != NULL;
    return count;
}

static guint parameters_of(const char *path) {
    return count_of(path, strlen(path), "?&");
}

static gsize shared_length(const char *one, const char *other) {
    gsize length = 0;
    while (one[length] && one[length] == other[length])
        length++;
    return length;
}

static gboolean is_index_above(const char *path, const char *page) {
    gsize shared = shared_length(path, page);
    if (strchr(path, '?'))
        return FALSE;
    if (!path[shared] && path[shared - 1] == '/')
        return TRUE;
    return page[shared] == '/' && (!path[shared] || (path[shared] == '.' && !strchr(path + shared, '/')));
}

static void weigh(const WpFocus *focus, Entry *entry) {
    const char *path = entry->lead.path;
    Nearness nearness = entry->by_link;
    guint most_parameters = 0;
    entry->shared_folders = 0;
    for (const GList *item = focus->opened.head; item; item = item->next) {
        const char *page = item->data;
        if (g_str_equal(path, page))
            nearness = NEARNESS_OPENED;
        else if (is_index_above(path, page) && !g_hash_table_contains(focus->by_path, page))
            nearness = MAX(nearness, NEARNESS_INDEX);
        entry->shared_folders = MAX(entry->shared_folders, count_of(path, shared_length(path, page), "/"));
        most_parameters = MAX(most_parameters, parameters_of(page));
    }
    entry->nearness =
        nearness < NEARNESS_INDEX && parameters_of(path) > most_parameters ? NEARNESS_ODD_QUERY : nearness;
}

gboolean wp_focus_is_opened(const WpFocus *focus, const char *path) {
    return g_queue_find_custom((GQueue *)&focus->opened, path, (GCompareFunc)strcmp) != NULL;
}

/* NULL past the limits. */
static Entry *add(WpFocus *focus, const char *path, const char *spelling, guint depth, Nearness by_link) {
    Entry *entry = g_hash_table_lookup(focus->by_path, path);
    if (!entry) {
        gboolean is_near = by_link > NEARNESS_ELSEWHERE || wp_focus_is_opened(focus, path);
        if (depth > focus->most_depth || (focus->entries->len >= MOST_LEADS && !is_near))
            return NULL;
        entry = g_new(Entry, 1);
        *entry = (Entry){.lead.path = g_strdup(path), .depth = depth, .waits = TRUE};
        g_ptr_array_add(focus->entries, entry);
        g_hash_table_insert(focus->by_path, entry->lead.path, entry);
    }
    if (!entry->lead.spelling)
        entry->lead.spelling = g_strdup(spelling);
    entry->depth = MIN(entry->depth, depth);
    entry->by_link = MAX(entry->by_link, by_link);
    weigh(focus, entry);
    return entry;
}

WpLead *wp_focus_add_public(WpFocus *focus, const char *path) {
    return &add(focus, path, NULL, 0, NEARNESS_IN_MENU)->lead;
}

WpFocus *wp_focus_new(guint most_depth) {
    WpFocus *focus = g_new(WpFocus, 1);
    *focus = (WpFocus){.most_depth = most_depth,
                       .entries = g_ptr_array_new_with_free_func(entry_free),
                       .by_path = g_hash_table_new(g_str_hash, g_str_equal),
                       .in_sitemap = g_array_new(FALSE, FALSE, sizeof(guint64))};
    add(focus, "/", NULL, 0, NEARNESS_INDEX);
    return focus;
}

void wp_focus_free(WpFocus *focus) {
    g_hash_table_unref(focus->by_path);
    g_ptr_array_unref(focus->entries);
    g_array_unref(focus->in_sitemap);
    g_queue_clear_full(&focus->opened, g_free);
    g_free(focus);
}

static guint64 digest_of(const char *path) {
    return XXH3_64bits(path, strlen(path));
}

static void add_from_sitemap(WpFocus *focus, const char *path, const char *spelling) {
    Entry *entry = add(focus, path, spelling, 0, NEARNESS_ELSEWHERE);
    if (entry && !entry->lead.in_sitemap)
        entry->waits = entry->lead.in_sitemap = TRUE;
}

void wp_focus_add_sitemap_entry(WpFocus *focus, const char *path, const char *spelling) {
    guint64 digest = digest_of(path);
    g_array_append_val(focus->in_sitemap, digest);
    if (wp_focus_is_opened(focus, path) || focus->sitemap_leads++ < MOST_SITEMAP_LEADS)
        add_from_sitemap(focus, path, spelling);
}

static gboolean is_in_sitemap(const WpFocus *focus, const char *path) {
    guint64 digest = digest_of(path);
    for (guint i = 0; i < focus->in_sitemap->len; i++)
        if (g_array_index(focus->in_sitemap, guint64, i) == digest)
            return TRUE;
    return FALSE;
}

void wp_focus_note_opened(WpFocus *focus, const char *path, const char *referrer) {
    if (!wp_focus_is_opened(focus, path))
        g_queue_push_head(&focus->opened, g_strdup(path));
    if (focus->opened.length > WP_FOCUS_MOST_OPENED)
        g_free(g_queue_pop_tail(&focus->opened));
    if (is_in_sitemap(focus, path))
        add_from_sitemap(focus, path, NULL);
    /* A page that has been read waits again, since its links are now near. */
    Entry *entry = g_hash_table_lookup(focus->by_path, path);
    if (!entry && referrer && (entry = g_hash_table_lookup(focus->by_path, referrer)))
        entry->lead.may_have_changed = !entry->waits;
    if (entry)
        entry->waits = TRUE;
    for (guint i = 0; i < focus->entries->len; i++)
        if (((Entry *)focus->entries->pdata[i])->waits)
            weigh(focus, focus->entries->pdata[i]);
}

gboolean wp_focus_lacks_opened_page(const WpFocus *focus) {
    for (const GList *item = focus->opened.head; item; item = item->next)
        if (!g_hash_table_contains(focus->by_path, item->data))
            return TRUE;
    return FALSE;
}

void wp_focus_finish(WpFocus *focus, WpLead *lead, const WpCopy *copy) {
    Entry *entry = (Entry *)lead;
    entry->waits = lead->may_have_changed = FALSE;
    focus->odd_queries_read += copy && entry->nearness == NEARNESS_ODD_QUERY;
    if (!copy || copy->noindex)
        return;
    gboolean is_readers = wp_focus_is_opened(focus, lead->path);
    if (copy->target) /* it stands for this page */
        add(focus, copy->target, copy->target_spelling, entry->depth + 1, entry->nearness);
    for (guint i = 0; i < copy->links->len; i++) {
        const WpCopyLink *link = &g_array_index(copy->links, WpCopyLink, i);
        Nearness by_link = link->in_main ? NEARNESS_IN_MAIN : NEARNESS_IN_MENU;
        add(focus, link->path, link->spelling, entry->depth + 1, is_readers ? by_link : NEARNESS_ELSEWHERE);
    }
}

static gboolean is_nearer(const Entry *one, const Entry *other) {
    if (one->nearness != other->nearness)
        return one->nearness > other->nearness;
    if (one->shared_folders != other->shared_folders)
        return one->shared_folders > other->shared_folders;
    return one->depth < other->depth;
}

WpLead *wp_focus_next(const WpFocus *focus, gboolean *is_on_the_way) {
    Entry *nearest = NULL;
    for (guint i = 0; i < focus->entries->len; i++) {
        Entry *entry = focus->entries->pdata[i];
        if (entry->waits && (!nearest || is_nearer(entry, nearest)))
            nearest = entry;
    }
    /* These cost a site most and are seldom for reading, so a few are tried only as a last way to a reader's
     * page. */
    if (nearest && nearest->nearness == NEARNESS_ODD_QUERY &&
        (focus->odd_queries_read >= MOST_ODD_QUERIES || !wp_focus_lacks_opened_page(focus)))
        nearest = NULL;
    *is_on_the_way = nearest && nearest->nearness >= NEARNESS_INDEX;
    return nearest ? &nearest->lead : NULL;
}

guint wp_focus_shared_names(const WpFocus *focus, const char *path) {
    g_autofree char *lower = g_ascii_strdown(path, -1);
    guint most = 0;
    for (const GList *item = focus->opened.head; item; item = item->next) {
        g_autofree char *folder = g_ascii_strdown(item->data, (gssize)wp_path_folder_length(item->data));
        g_auto(GStrv) names = g_strsplit(folder, "/", -1);
        guint shared = 0;
        for (char **name = names; *name; name++)
            shared += **name && strstr(lower, *name);
        most = MAX(most, shared);
    }
    return most;
}
