/* core/map/controls.h: the rules that the owner has set for one site while it runs, and who is being kept
 * from its panel for a comparison. They name pages by path, so they cover pages that are not known yet.
 * Threads: read-only once it is in a map. */
#pragma once
#include <glib.h>

#define WP_MOST_CONTROLS 1000 /* for each site */
#define WP_SEED_BYTES 16

/* One page, or all whose path and query fit a pattern, in which * stands for any run of characters. */
typedef struct {
    char *text;
    char *glob;         /* for fnmatch; NULL for one page */
    gsize fixed_length; /* of the text before its first star */
} WpSelector;

WpSelector wp_selector_make(const char *text, gboolean is_pattern);
void wp_selector_clear(WpSelector *selector);
gboolean wp_selector_matches(const WpSelector *selector, const char *path);

/* The store holds these numbers. */
typedef enum {
    WP_CONTROL_PIN,
    WP_CONTROL_BLOCK,
    WP_CONTROL_EXCLUDE,
    WP_CONTROL_PANEL_OFF,
    WP_CONTROL_KINDS,
} WpControlKind;

typedef struct {
    gint64 id;
    gint64 made_at; /* Unix milliseconds */
    WpControlKind kind;
    WpSelector pages;
    WpSelector to; /* of a pin or a block; else its text is NULL */
} WpControl;

void wp_control_clear(WpControl *control);

/* What rules say of a page. The map keeps these on it, so that pages which no rule names cost nothing. */
typedef enum {
    WP_MARK_HAS_PINS = 1 << WP_CONTROL_PIN,
    WP_MARK_HAS_BLOCKS = 1 << WP_CONTROL_BLOCK,
    WP_MARK_EXCLUDED = 1 << WP_CONTROL_EXCLUDE,
    WP_MARK_PANEL_OFF = 1 << WP_CONTROL_PANEL_OFF,
    WP_MARK_BLOCKED_SOMEWHERE = 1 << WP_CONTROL_KINDS,
    WP_MARK_BLOCKED_EVERYWHERE = 2 << WP_CONTROL_KINDS, /* on its site, so no rule need be looked at */
} WpMarks;

typedef struct {
    guint percent; /* of visitors who get no panel; 0 while no comparison runs */
    guint8 seed[WP_SEED_BYTES];
} WpSplit;

/* `visitor` is the pseudonym that the log holds. */
gboolean wp_split_withholds(const WpSplit *split, guint64 visitor);

typedef struct {
    GArray *rules[WP_CONTROL_KINDS]; /* of WpControl, oldest first */
    WpSplit split;
    GHashTable *page_marks; /* by path, for the rules that name one page */
    GArray *pattern_marks;
} WpControls;

WpControls *wp_controls_new(void);
void wp_controls_free(WpControls *controls);

/* Takes the rule's selectors. */
void wp_controls_add(WpControls *controls, WpControl rule);

/* WpMarks. `controls` may be NULL. */
guint wp_controls_marks(const WpControls *controls, const char *path);

const char *wp_control_kind_name(WpControlKind kind);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpSelector, wp_selector_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpControl, wp_control_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpControls, wp_controls_free)
