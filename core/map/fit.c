#include "core/map/fit.h"

#include <stdlib.h>

#include "core/arrays.h"

/* A value at the end of its reach may have been rounded for printing. */
#define ROUNDING 1.01

const WpWeightKind *wp_weight_kind(WpWeight weight) {
    static const WpWeightKind kinds[WP_WEIGHT_COUNT] = {
        [WP_WEIGHT_TRANSITIVITY] = {"transitivity", 1, 10, "Times the bonus learn.transitivity"},
        [WP_WEIGHT_SYMMETRY] = {"symmetry", 1, 10, "Times the bonus learn.symmetry"},
        [WP_WEIGHT_WRITTEN_PRIOR] = {"written_prior", 10, 10,
                                     "Clicks that a page's written links start with"},
        [WP_WEIGHT_AHEAD_PRIOR] = {"ahead_prior", 240, 10, "Caution about where a page's readers end up"},
        [WP_WEIGHT_TRAIL_DECAY] = {"trail_decay", 0.3, 3, "An earlier page's say, beside the one after it"},
        [WP_WEIGHT_ENTRY_PAGE] = {"entry_page", 1.6, 4, "The extra say of a visit's first page"},
        [WP_WEIGHT_NEXT_BY_AHEAD] = {"next_by_ahead", 0.05, 20, "Next pages: by where readers end up"},
        [WP_WEIGHT_ONE_STEP] = {"one_step", 1.5, 10, "Shortcuts: by the chance of one click"},
        [WP_WEIGHT_ONE_STEP_UNREAD] = {"one_step_unread", 8, 20,
                                       "The same, on a page whose links are unknown"},
        [WP_WEIGHT_TWO_STEPS] = {"two_steps", 1.5, 10, "Shortcuts: by the chance of two clicks"},
        [WP_WEIGHT_TOGETHER] = {"together", 0.1, 30, "Shortcuts: by being read in the same visits"},
        [WP_WEIGHT_POPULARITY] = {"popularity", 4, 10, "Shortcuts: by popularity, on quiet pages"},
    };
    return &kinds[weight];
}

WpWeights wp_usual_weights(void) {
    WpWeights weights;
    for (WpWeight weight = 0; weight < WP_WEIGHT_COUNT; weight++)
        weights.of[weight] = wp_weight_kind(weight)->usual;
    return weights;
}

gboolean wp_weights_set(WpWeights *weights, const char *name, double value) {
    for (WpWeight weight = 0; weight < WP_WEIGHT_COUNT; weight++) {
        const WpWeightKind *kind = wp_weight_kind(weight);
        double reach = kind->reach * ROUNDING;
        if (g_strcmp0(kind->name, name) == 0 && value >= kind->usual / reach &&
            value <= kind->usual * reach) {
            weights->of[weight] = value;
            return TRUE;
        }
    }
    return FALSE;
}

WpGroups *wp_groups_new(guint count, guint clearance) {
    WpGroups *groups = g_new0(WpGroups, 1);
    groups->count = count;
    groups->clearance = clearance;
    groups->links = g_array_new(FALSE, FALSE, sizeof(WpGroupLink));
    return groups;
}

void wp_groups_free(WpGroups *groups) {
    g_array_unref(groups->links);
    g_free(groups);
}

static int by_ends(const void *left, const void *right) {
    const WpGroupLink *a = left;
    const WpGroupLink *b = right;
    return a->from != b->from ? WP_COMPARE(a->from, b->from) : WP_COMPARE(a->to, b->to);
}

double wp_group_link_clicks(const WpGroupLink *link) {
    double sum = 0;
    for (int group = 0; group < WP_MOST_GROUPS; group++)
        sum += link->clicks[group];
    return sum;
}

static void settle_row(WpGroups *groups, WpGroupLink *row, guint length) {
    double totals[WP_MOST_GROUPS] = {0};
    double total = 0;
    for (guint i = 0; i < length; i++) {
        total += wp_group_link_clicks(&row[i]);
        for (guint group = 0; group < groups->count; group++)
            totals[group] += row[i].clicks[group];
    }
    for (guint i = 0; i < length; i++) {
        double chance = wp_group_link_clicks(&row[i]) / total;
        for (guint group = 0; group < groups->count; group++)
            row[i].lifts[group] =
                chance > 0 ? (float)wp_group_lift(row[i].clicks[group], totals[group], chance) : 1;
    }
    for (guint group = 0; row->from == 0 && group < groups->count; group++)
        groups->sizes[group] = totals[group];
}

void wp_groups_settle(WpGroups *groups) {
    g_array_sort(groups->links, by_ends);
    WpGroupLink *links = (WpGroupLink *)(void *)groups->links->data;
    for (guint first = 0, end = 0; first < groups->links->len; first = end) {
        while (end < groups->links->len && links[end].from == links[first].from)
            end++;
        settle_row(groups, links + first, end - first);
    }
}

static const WpGroupLink *find_link(const WpGroups *groups, WpPageId from, WpPageId to) {
    WpGroupLink key;
    key.from = from;
    key.to = to;
    return groups->links->len ? bsearch(&key, groups->links->data, groups->links->len, sizeof key, by_ends)
                              : NULL;
}

static void normalise(WpMembership *membership, guint count) {
    double sum = 0;
    for (guint group = 0; group < count; group++)
        sum += membership->of[group];
    for (guint group = 0; group < count; group++)
        membership->of[group] /= sum;
}

WpMembership wp_membership_begin(const WpGroups *groups) {
    WpMembership membership = {{0}};
    for (guint group = 0; group < groups->count; group++)
        membership.of[group] = groups->sizes[group] + 1;
    normalise(&membership, groups->count);
    return membership;
}

void wp_membership_follow(WpMembership *membership, const WpGroups *groups, WpPageId from, WpPageId to) {
    const WpGroupLink *link = find_link(groups, from, to);
    for (guint group = 0; link && group < groups->count; group++)
        membership->of[group] *= link->lifts[group];
    normalise(membership, groups->count);
}

double wp_membership_lift(const WpMembership *membership, const WpGroups *groups, WpPageId from,
                          WpPageId to) {
    const WpGroupLink *link = find_link(groups, from, to);
    double lift = link ? 0 : 1;
    for (guint group = 0; link && group < groups->count; group++)
        lift += membership->of[group] * link->lifts[group];
    return lift;
}
