#include "core/insight/topics/atlas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/insight/topics/names.h"
#include "core/map/visibility.h"

/* Beside the square root of a link's clicks. */
#define MAIN_LINK_WEIGHT 0.5F
#define MENU_LINK_WEIGHT 0.25F
#define SIMILAR_TEXT_WEIGHT 0.25F
/* To each of the next few pages of a folder, unless that holds so much of the site as to say nothing. */
#define FOLDER_WEIGHT 0.25F
#define FOLDER_REACH 3
#define LARGEST_FOLDER 0.5
/* A page with more written links is an index, and they weigh no more together than this many would. */
#define MANY_LINKS 40.0F

/* Then by path, so that the order of a crawl changes no topic. */
static int most_viewed_first(const void *left, const void *right, void *traffic) {
    const WpPage *a = *(const WpPage *const *)left;
    const WpPage *b = *(const WpPage *const *)right;
    const WpPageTraffic *sums = ((const WpTraffic *)traffic)->pages;
    if (sums[a->facts.id].views != sums[b->facts.id].views)
        return sums[a->facts.id].views < sums[b->facts.id].views ? 1 : -1;
    if (a->arrivals != b->arrivals)
        return a->arrivals < b->arrivals ? 1 : -1;
    return strcmp(a->facts.path, b->facts.path);
}

static void choose_pages(WpAtlas *atlas, const WpTraffic *traffic, guint most, const WpPage *wanted) {
    const WpAudience owner = {
        .clearance = WP_VISIBILITY_UNLISTED, .sees_excluded = TRUE, .site = traffic->period.site};
    for (WpPageId id = 1; id < traffic->map->pages->len; id++)
        if (wp_may_show_id(traffic->map, id, &owner))
            g_ptr_array_add(atlas->pages, wp_map_page(traffic->map, id));
    atlas->site_pages = atlas->pages->len;
    g_ptr_array_sort_with_data(atlas->pages, most_viewed_first, (void *)traffic);
    guint place = 0;
    if (g_ptr_array_find(atlas->pages, wanted, &place) && place >= most)
        atlas->pages->pdata[most - 1] = atlas->pages->pdata[place];
    g_ptr_array_set_size(atlas->pages, (int)MIN(atlas->pages->len, most));
    for (guint i = 0; i < atlas->pages->len; i++)
        atlas->numbers[((const WpPage *)atlas->pages->pdata[i])->facts.id] = i + 1;
}

static void add_link(GArray *links, const WpAtlas *atlas, guint32 from, WpPageId to, float weight) {
    if (atlas->numbers[to])
        g_array_append_vals(links, &(WpTopicLink){from, atlas->numbers[to] - 1, weight}, 1);
}

static GArray *list_links(const WpAtlas *atlas, const WpTraffic *traffic) {
    GArray *links = g_array_new(FALSE, FALSE, sizeof(WpTopicLink));
    for (guint32 from = 0; from < atlas->pages->len; from++) {
        const WpPageFacts *facts = &((const WpPage *)atlas->pages->pdata[from])->facts;
        for (guint i = traffic->first_passage[facts->id]; i < traffic->first_passage[facts->id + 1]; i++) {
            const WpPassage *passage = &g_array_index(traffic->passages, WpPassage, i);
            add_link(links, atlas, from, passage->to, sqrtf((float)passage->clicks));
        }
        float scale = MANY_LINKS / MAX(MANY_LINKS, (float)facts->written_count);
        for (guint i = 0; i < facts->written_count; i++) {
            WpWrittenLink link = facts->written[i];
            const WpPage *to = wp_map_destination(traffic->map, link.to);
            if (to && (link.in_main || !to->is_everywhere))
                add_link(links, atlas, from, to->facts.id,
                         scale * (link.in_main ? MAIN_LINK_WEIGHT : MENU_LINK_WEIGHT));
        }
    }
    return links;
}

static void add_similar_texts(GArray *links, const WpAtlas *atlas, const WpMap *map) {
    for (guint32 from = 0; from < atlas->pages->len; from++) {
        const WpPageFacts *facts = &((const WpPage *)atlas->pages->pdata[from])->facts;
        const WpMapSite *site = wp_map_site(map, facts->site);
        const WpStudy *study = site->studies[WP_VISIBILITY_MEMBERS] ? site->studies[WP_VISIBILITY_MEMBERS]
                                                                    : site->studies[WP_VISIBILITY_PUBLIC];
        int place = wp_study_find(study, facts->id);
        const WpStudiedPage *studied = place < 0 ? NULL : &study->pages[place];
        for (guint i = 0; studied && i < studied->kin_count; i++)
            if (studied->bonds[i] == WP_BOND_SIMILAR_TEXT && wp_map_page(map, studied->kin[i]))
                add_link(links, atlas, from, studied->kin[i], SIMILAR_TEXT_WEIGHT);
    }
}

typedef struct {
    const WpPageFacts *facts;
    gsize folder_length;
} Filed;

static int by_folder(const Filed *a, const Filed *b) {
    if (a->facts->site != b->facts->site)
        return a->facts->site < b->facts->site ? -1 : 1;
    if (a->folder_length != b->folder_length)
        return a->folder_length < b->folder_length ? -1 : 1;
    return memcmp(a->facts->path, b->facts->path, a->folder_length);
}

static int by_folder_and_name(const void *left, const void *right) {
    int order = by_folder(left, right);
    return order ? order : strcmp(((const Filed *)left)->facts->path, ((const Filed *)right)->facts->path);
}

static void add_folders(GArray *links, const WpAtlas *atlas) {
    guint count = atlas->pages->len;
    g_autofree Filed *filed = g_new0(Filed, count + 1);
    for (guint i = 0; i < count; i++) {
        const WpPageFacts *facts = &((const WpPage *)atlas->pages->pdata[i])->facts;
        const char *slash = memrchr(facts->path, '/', strcspn(facts->path, "?"));
        filed[i] = (Filed){facts, slash ? (gsize)(slash - facts->path) : 0};
    }
    qsort(filed, count, sizeof *filed, by_folder_and_name);
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && by_folder(&filed[first], &filed[end]) == 0)
            end++;
        if (filed[first].folder_length == 0 || end - first > LARGEST_FOLDER * count)
            continue;
        for (guint i = first; i < end; i++)
            for (guint next = i + 1; next < end && next <= i + FOLDER_REACH; next++)
                add_link(links, atlas, atlas->numbers[filed[i].facts->id] - 1, filed[next].facts->id,
                         FOLDER_WEIGHT);
    }
}

WpAtlas *wp_atlas_new(const WpTraffic *traffic, guint most, const WpPage *wanted) {
    WpAtlas *atlas = g_new(WpAtlas, 1);
    *atlas = (WpAtlas){.pages = g_ptr_array_new(), .numbers = g_new0(guint32, traffic->map->pages->len + 1)};
    choose_pages(atlas, traffic, most, wanted);
    guint count = atlas->pages->len;
    g_autoptr(GArray) links = list_links(atlas, traffic);
    add_similar_texts(links, atlas, traffic->map);
    add_folders(links, atlas);
    atlas->topics = wp_topics_new(count, links, 0);

    g_autofree WpNamedPage *named = g_new0(WpNamedPage, count + 1);
    for (guint i = 0; i < count; i++) {
        const WpPageFacts *facts = &((const WpPage *)atlas->pages->pdata[i])->facts;
        named[i] = (WpNamedPage){facts->title, facts->path, traffic->pages[facts->id].views};
    }
    atlas->labels = wp_label_pages(named, count);
    atlas->names = wp_name_topics(atlas->topics, named, atlas->labels);
    return atlas;
}

void wp_atlas_free(WpAtlas *atlas) {
    g_ptr_array_unref(atlas->pages);
    g_free(atlas->numbers);
    wp_topics_free(atlas->topics);
    g_ptr_array_unref(atlas->labels);
    g_ptr_array_unref(atlas->names);
    g_free(atlas);
}
