/* core/map/fit.h: what can be fitted to a site: the ranking's weights, and its groups of readers. */
#pragma once
#include "core/url.h"

/* The weights. docs/research/learning.md has the formulas. */

typedef enum {
    WP_WEIGHT_TRANSITIVITY, /* these two multiply the owner's bonuses */
    WP_WEIGHT_SYMMETRY,
    WP_WEIGHT_WRITTEN_PRIOR,
    WP_WEIGHT_AHEAD_PRIOR,
    WP_WEIGHT_TRAIL_DECAY,
    WP_WEIGHT_ENTRY_PAGE,
    WP_WEIGHT_NEXT_BY_AHEAD,
    WP_WEIGHT_ONE_STEP,
    WP_WEIGHT_ONE_STEP_UNREAD,
    WP_WEIGHT_TWO_STEPS,
    WP_WEIGHT_TOGETHER,
    WP_WEIGHT_POPULARITY,
    WP_WEIGHT_COUNT,
} WpWeight;

typedef struct {
    double of[WP_WEIGHT_COUNT];
} WpWeights;

typedef struct {
    const char *name; /* the store holds it */
    double usual;
    double reach; /* a fitted value is at most this many times greater or smaller */
    const char *meaning;
} WpWeightKind;

const WpWeightKind *wp_weight_kind(WpWeight weight);
WpWeights wp_usual_weights(void);

/* FALSE, and no change, for an unknown name or a value out of reach. */
gboolean wp_weights_set(WpWeights *weights, const char *name, double value);

/* A site's groups of readers, each with the clicks of its members' visits, merged into one map. They never
 * change once settled, so a page in them may have been hidden or merged since. */

#define WP_MOST_GROUPS 16
#define WP_MOST_GROUP_LINKS 50000
/* On each page, a group's own clicks are joined by this many that go as everyone's do. */
#define WP_SHARED_CLICKS 20.0

typedef struct {
    WpPageId from, to; /* `from` is 0 for the start of a visit */
    float clicks[WP_MOST_GROUPS];
    float lifts[WP_MOST_GROUPS]; /* the chance that a member on `from` takes it, over anyone's chance */
} WpGroupLink;

typedef struct {
    guint count;
    guint clearance;              /* the most private WpVisibility that took part */
    gint64 adopted_at;            /* Unix milliseconds */
    GArray *links;                /* of WpGroupLink */
    double sizes[WP_MOST_GROUPS]; /* in visits */
} WpGroups;

/* The chance that a reader belongs to each group. */
typedef struct {
    double of[WP_MOST_GROUPS];
} WpMembership;

/* From a group's clicks on a link and on all of its page's, and the chance that anyone there takes it. */
static inline double wp_group_lift(double clicks, double page_clicks, double chance) {
    return (clicks / chance + WP_SHARED_CLICKS) / (page_clicks + WP_SHARED_CLICKS);
}

/* Of all groups. */
double wp_group_link_clicks(const WpGroupLink *link);

WpGroups *wp_groups_new(guint count, guint clearance);
void wp_groups_free(WpGroups *groups);

/* Once all links have their clicks: orders them, and works out lifts and sizes. */
void wp_groups_settle(WpGroups *groups);

/* Of a reader of whom nothing is known yet. */
WpMembership wp_membership_begin(const WpGroups *groups);
void wp_membership_follow(WpMembership *membership, const WpGroups *groups, WpPageId from, WpPageId to);
/* How many times likelier this reader is to take the link than anyone is; 1 if no group knows it. */
double wp_membership_lift(const WpMembership *membership, const WpGroups *groups, WpPageId from, WpPageId to);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpGroups, wp_groups_free)
