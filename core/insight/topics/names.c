#include "core/insight/topics/names.h"

#include <math.h>
#include <string.h>

/* An ending that this share of the titles have is the site's name, which may itself have parts. */
#define COMMON_ENDING 0.3
#define MOST_ENDINGS 3
#define LONGEST_NAME 36 /* in characters; a first label may be longer */
#define MOST_IN_NAME 2
#define CANDIDATES 4
/* A folder names a topic when each has this share of the other's pages. */
#define FOLDER_SHARE 0.6

static gboolean has_title(const WpNamedPage *page) {
    return page->title && *page->title;
}

static gboolean begins_part(const char *text) {
    static const char *const separators[] = {" - ", " – ", " — ", " | ", " · ", " • ", " » ", " :: ", " ["};
    for (gsize i = 0; *text == ' ' && i < G_N_ELEMENTS(separators); i++)
        if (g_str_has_prefix(text, separators[i]))
            return TRUE;
    return FALSE;
}

static char *last_part(char *title) {
    for (gsize start = strlen(title); start-- > 1;)
        if (begins_part(title + start))
            return title + start;
    return NULL;
}

static guint count_of(GHashTable *counts, const char *text) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, text));
}

/* Takes the text. */
static void count_one(GHashTable *counts, char *text) {
    g_hash_table_insert(counts, text, GUINT_TO_POINTER(count_of(counts, text) + 1));
}

static GHashTable *counts_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static gboolean drop_common_ending(GPtrArray *titles) {
    g_autoptr(GHashTable) counts = counts_new();
    for (guint i = 0; i < titles->len; i++)
        if (last_part(titles->pdata[i]))
            count_one(counts, g_strdup(last_part(titles->pdata[i])));
    gboolean has_dropped = FALSE;
    for (guint i = 0; i < titles->len; i++) {
        char *ending = last_part(titles->pdata[i]);
        if (ending && count_of(counts, ending) >= MAX(2, COMMON_ENDING * titles->len)) {
            *ending = '\0';
            has_dropped = TRUE;
        }
    }
    return has_dropped;
}

/* With one part, "/wiki/Ada_Lovelace.html" gives "Ada Lovelace", and "/news/index.html" gives "news". */
static char *label_of_path(const char *path, guint parts) {
    static const char *const endings[] = {".html", ".htm", ".php", "/index", "/"};
    g_autofree char *stem = g_strdup(path);
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(stem, endings[i]))
            stem[strlen(stem) - strlen(endings[i])] = '\0';
    const char *slash = memrchr(stem, '/', strcspn(stem, "?"));
    for (; parts > 1 && slash && slash > stem; parts--)
        slash = memrchr(stem, '/', (gsize)(slash - stem));
    g_autofree char *plain = slash ? g_uri_unescape_string(slash + 1, NULL) : NULL;
    return plain && *plain && g_utf8_validate(plain, -1, NULL)
               ? g_strdelimit(g_steal_pointer(&plain), "_", ' ')
               : g_strdup(path);
}

GPtrArray *wp_label_pages(const WpNamedPage *pages, guint count) {
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    g_autoptr(GHashTable) uses = counts_new();
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(labels,
                        has_title(&pages[i]) ? g_strdup(pages[i].title) : label_of_path(pages[i].path, 1));
        if (has_title(&pages[i]))
            g_ptr_array_add(titles, labels->pdata[i]);
        else
            count_one(uses, g_strdup(labels->pdata[i]));
    }
    for (guint i = 0; i < count; i++)
        if (!has_title(&pages[i]) && count_of(uses, labels->pdata[i]) > 1) {
            g_free(labels->pdata[i]);
            labels->pdata[i] = label_of_path(pages[i].path, 2);
        }
    for (int part = 0; part < MOST_ENDINGS; part++)
        if (!drop_common_ending(titles))
            break;
    return labels;
}

/* How many of the pages lie in or below each folder. */
static GHashTable *count_folders(const WpNamedPage *pages, const guint32 *members, guint count) {
    GHashTable *counts = counts_new();
    for (guint i = 0; i < count; i++) {
        const WpNamedPage *page = &pages[members[i]];
        gsize length = MIN(strcspn(page->path, "?"), 2 * LONGEST_NAME);
        for (gsize end = 1; end < length; end++)
            if (page->path[end] == '/')
                count_one(counts, g_strndup(page->path, end + 1));
    }
    return counts;
}

/* The deepest such folder, or NULL. */
static char *filled_folder(const WpTopics *topics, const WpTopic *topic, const WpNamedPage *pages,
                           GHashTable *everywhere) {
    g_autoptr(GHashTable) within = count_folders(pages, topics->order + topic->first, topic->size);
    const char *deepest = "";
    GHashTableIter folders;
    void *folder = NULL;
    for (g_hash_table_iter_init(&folders, within); g_hash_table_iter_next(&folders, &folder, NULL);)
        if (count_of(within, folder) >= FOLDER_SHARE * MAX(topic->size, count_of(everywhere, folder)) &&
            strlen(folder) > strlen(deepest))
            deepest = folder;
    return *deepest ? g_strndup(deepest + 1, strlen(deepest) - 2) : NULL;
}

/* High for a page that much of the topic is tied to, that is tied to little else, and that is read. */
static float tellingness(const WpTopics *topics, guint32 topic, guint32 page, guint32 views) {
    WpRow row = wp_sparse_row(topics->ties, page);
    float within = 0;
    float total = 0;
    for (const WpCell *tie = row.cells; tie < row.cells + row.count; tie++) {
        total += tie->value;
        within += wp_topic_holds(topics, topic, topics->topic_of[tie->column]) ? tie->value : 0;
    }
    return total > 0 ? within * within / total * cbrtf(1 + (float)views) : 0;
}

/* "5. Lists - Tutorial" gives "Lists". */
static char *first_part(const char *label) {
    gsize number = strspn(label, "0123456789.");
    if (number > 1 && label[number - 1] == '.' && label[number] == ' ' && label[number + 1])
        label += number + 1;
    gsize length = *label != '\0';
    while (label[length] && !begins_part(label + length))
        length++;
    return g_strndup(label, length);
}

static char *name_by_pages(const WpTopics *topics, guint32 topic, const WpNamedPage *pages,
                           const GPtrArray *labels) {
    const WpTopic *own = &topics->items[topic];
    WpCell best[CANDIDATES];
    guint count = 0;
    /* Each topic within it has one candidate, so that the name tells of more than one. */
    WpCell leader = {0, -1};
    for (guint i = own->first, end = own->first + own->size; i < end; i++) {
        guint32 page = topics->order[i];
        WpCell candidate = {page, tellingness(topics, topic, page, pages[page].views)};
        leader = candidate.value > leader.value ? candidate : leader;
        const WpTopic *inner = &topics->items[wp_topic_at_depth(topics, page, own->depth + 1)];
        if (inner == own || i + 1 == inner->first + inner->size) {
            count = wp_cells_offer(best, count, CANDIDATES, leader);
            leader.value = -1;
        }
    }
    GString *name = g_string_new("");
    for (guint i = 0, used = 0; i < count && used < MOST_IN_NAME; i++) {
        g_autofree char *part = first_part(labels->pdata[best[i].column]);
        if (used == 0 || (g_utf8_strlen(name->str, -1) + g_utf8_strlen(part, -1) <= LONGEST_NAME &&
                          !strstr(name->str, part)))
            g_string_append_printf(name, "%s%s", used++ ? ", " : "", part);
    }
    return g_string_free(name, FALSE);
}

GPtrArray *wp_name_topics(const WpTopics *topics, const WpNamedPage *pages, const GPtrArray *labels) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) folders = count_folders(pages, topics->order, topics->page_count);
    for (guint32 i = 0; i < topics->count; i++) {
        const WpTopic *topic = &topics->items[i];
        char *name = topic->is_rest ? g_strdup("Other pages") : filled_folder(topics, topic, pages, folders);
        if (name && topic->parent != WP_NO_TOPIC && g_str_equal(name, names->pdata[topic->parent]))
            g_clear_pointer(&name, g_free);
        g_ptr_array_add(names, name ? name : name_by_pages(topics, i, pages, labels));
    }
    return names;
}
