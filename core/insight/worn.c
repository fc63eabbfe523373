#include "core/insight/worn.h"

#include <string.h>

typedef struct {
    const WpPage *from, *to;
    guint32 votes;
    gboolean is_used;
} Click;

static int by_wear(const void *left, const void *right) {
    const Click *a = left, *b = right;
    if (a->votes != b->votes)
        return a->votes > b->votes ? -1 : 1;
    return (a->to->facts.id < b->to->facts.id) - (a->to->facts.id > b->to->facts.id);
}

static GArray *gather_clicks(const WpMap *map, const WpAudience *audience) {
    GArray *clicks = g_array_new(FALSE, FALSE, sizeof(Click));
    for (WpPageId id = 1; id < map->pages->len; id++) {
        const WpPage *from = wp_map_page(map, id);
        for (guint i = 0; wp_may_show(from, audience) && i < from->links.count; i++) {
            const WpLink *link = &from->links.items[i];
            Click click = {from, wp_map_resolve(map, link->to), link->votes[WP_RULE_FREQUENCY], FALSE};
            if (click.votes && click.to != from && wp_may_show(click.to, audience))
                g_array_append_val(clicks, click);
        }
    }
    g_array_sort(clicks, by_wear);
    return clicks;
}

static gboolean passes(const WpWornPath *path, const WpPage *page) {
    for (guint i = 0; i < path->length; i++)
        if (path->pages[i] == page)
            return TRUE;
    return FALSE;
}

/* Adds the most clicked link at either end. One that is far less worn would only weaken the path. */
static gboolean extend(WpWornPath *path, GArray *clicks, guint32 first_votes) {
    for (guint i = 0; i < clicks->len && path->length < WP_WORN_STEPS; i++) {
        Click *click = &g_array_index(clicks, Click, i);
        if (click->votes <= first_votes / 2)
            break;
        if (click->is_used)
            continue;
        if (click->from == path->pages[path->length - 1] && !passes(path, click->to)) {
            path->pages[path->length] = click->to;
        } else if (click->to == path->pages[0] && !passes(path, click->from)) {
            memmove(path->pages + 1, path->pages, path->length * sizeof *path->pages);
            path->pages[0] = click->from;
        } else {
            continue;
        }
        path->length++;
        path->votes = MIN(path->votes, click->votes);
        return click->is_used = TRUE;
    }
    return FALSE;
}

guint wp_worn_paths(const WpMap *map, const WpAudience *audience, WpWornPath *paths, guint room) {
    g_autoptr(GArray) clicks = gather_clicks(map, audience);
    guint count = 0;
    for (guint i = 0; i < clicks->len && count < room; i++) {
        Click *click = &g_array_index(clicks, Click, i);
        if (click->is_used)
            continue;
        click->is_used = TRUE;
        WpWornPath path = {{click->from, click->to}, 2, click->votes};
        while (extend(&path, clicks, click->votes))
            continue;
        guint place = count++;
        for (; place > 0 && paths[place - 1].votes < path.votes; place--)
            paths[place] = paths[place - 1];
        paths[place] = path;
    }
    return count;
}
