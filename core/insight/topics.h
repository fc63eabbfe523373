/* core/insight/topics.h: pages clustered into topics, and topics into larger ones. It knows pages only by
 * number, so any click matrix will do. The same links always give the same topics. docs/research/topics.md
 * has the method. */
#pragma once
#include "core/study/sparse.h"

#define WP_NO_TOPIC G_MAXUINT32

/* A cell of the click matrix. Those of the same two pages add up, whichever way they lead. */
typedef struct {
    guint32 from, to;
    float weight; /* above 0 */
} WpTopicLink;

typedef struct {
    guint32 parent;      /* an earlier topic, or WP_NO_TOPIC */
    guint32 depth;       /* 0 for one without a parent */
    guint32 first, size; /* its stretch of `order`, which takes in those of the topics within it */
    guint32 span;        /* itself and the topics within it */
    gboolean is_rest;    /* it holds what is linked to no other topic, and is too small to be one */
} WpTopic;

typedef struct {
    guint page_count, count;
    WpTopic *items;    /* each is followed by the topics within it, the largest first */
    guint32 *topic_of; /* by page: the smallest that holds it */
    guint32 *order;    /* pages, topic by topic */
    WpSparse *ties;    /* C + Cᵀ, with the links of hubs weakened */
} WpTopics;

/* `links` is of WpTopicLink. About `broadest` topics have no parent; 0 leaves that to the number of pages. */
WpTopics *wp_topics_new(guint page_count, const GArray *links, guint broadest);
void wp_topics_free(WpTopics *topics);

/* Also true of a topic and itself. */
static inline gboolean wp_topic_holds(const WpTopics *topics, guint32 outer, guint32 inner) {
    return inner - outer < topics->items[outer].span;
}

/* The page's topic at this depth, or its smallest if that is not so deep. */
guint32 wp_topic_at_depth(const WpTopics *topics, guint32 page, guint32 depth);

/* Fills `nearest` with up to `room` other topics, none deeper, by their share of the ties that leave this
 * one. Returns how many. */
guint wp_topic_neighbours(const WpTopics *topics, guint32 topic, WpCell *nearest, guint room);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTopics, wp_topics_free)
