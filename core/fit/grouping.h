/* core/fit/grouping.h: finds the groups among a site's readers, and says what marks each out.
 * docs/research/groups.md has the steps. */
#pragma once
#include "core/fit/corpus.h"

/* The groups among the earlier paths, settled and largest first; at least one. *foresight says how they do on
 * the later paths. */
WpGroups *wp_find_groups(const GPtrArray *earlier, const GPtrArray *later, guint32 seed, const WpWatch *watch,
                         WpPrediction *prediction);

/* Whether the served lists lose clicks saved or next pages, beyond chance. */
gboolean wp_groups_serve_worse(const WpScores *gain);

/* A page that a group reads more than other readers do. */
typedef struct {
    WpPageId page;
    double arrivals, lift; /* the group's; and its share of them there, over everyone's share */
} WpGroupMark;

/* Of WpGroupMark, the most telling first. */
GArray *wp_group_marks(const WpGroups *groups, guint group, double least_arrivals);

/* The links between pages, as pointers into `groups`, that the group clicks most. */
GPtrArray *wp_group_links(const WpGroups *groups, guint group);
