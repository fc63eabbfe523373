/* core/search/activation/trace.h: what one search did, step by step, for showing it to the owner.
 * Ownership: its pages are the map's, so it is of use only while the map stays unchanged. */
#pragma once
#include "core/search/activation/ties.h"
#include "core/search/found.h"

typedef struct {
    const WpPage *from, *to;
    WpTieKind kind;
    double amount;
} WpGift;

typedef struct {
    const WpPage *page;
    double activation;
} WpLevel;

/* The start of a flow, a round of `spread`, or one page explored by `agent`. */
typedef struct {
    const WpPage *clue;     /* whose flow it is; NULL for that from the words */
    const WpPage *explored; /* by `agent`; else NULL */
    guint number;           /* within its flow; 0 for the start, when every page's activation is set afresh */
    guint touched;          /* pages so far, over all flows */
    GArray *gifts;          /* of WpGift */
    GArray *levels;         /* of WpLevel: the pages whose activation has changed */
} WpTraceStep;

typedef struct {
    GArray *steps;   /* of WpTraceStep */
    GArray *gifts;   /* of the step under way */
    GArray *matches; /* of WpFound, scored by the words alone */
    GArray *found;   /* of WpFound, in their final order */
} WpTrace;

WpTrace *wp_trace_new(void);
void wp_trace_free(WpTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTrace, wp_trace_free)
