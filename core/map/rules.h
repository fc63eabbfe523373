/* core/map/rules.h: what the owner has declared about parts of the site. Each list is NULL-terminated, or
 * NULL. */
#pragma once
#include "core/map/links.h"
#include "core/robots.h"
#include "core/url.h"

/* Whether a rule by client address may guard a page, and let the crawler in. */
typedef enum {
    WP_ADDRESS_RULES_POSSIBLE,
    WP_ADDRESS_RULES_NONE,
} WpAddressRules;

/* Wherever the owner is asked. */
#define WP_ADDRESS_RULES_QUESTION                                                                            \
    "Is any page guarded by a rule on client addresses, such as nginx's allow and deny? If none is, set "    \
    "privacy.address_rules = none."

typedef struct {
    char **open_prefixes;   /* pages here need no link to them to be public */
    char **member_prefixes; /* pages here may be read by everyone who is signed in, and by nobody else */
    char **scopes;          /* patterns over the start of a path; a star stays within one segment */
    char **exclude;         /* patterns of pages that are shown to no reader */
    WpAddressRules address_rules;
} WpOwnerRules;

typedef struct {
    WpBonuses bonuses;
    guint half_life; /* in clicks leaving a page; 0 keeps everything */
    gboolean dwell;
    guint min_visitors;
    /* The limits are the whole map's, so a site's own are not read. */
    guint most_links;
    guint most_visitors;
    guint most_queries; /* distinct ones kept a day */
} WpLearnSettings;

/* For the site that `home` belongs to, in place of the map's own. */
typedef struct {
    const WpUrl *home;
    const WpOwnerRules *rules;
    const WpLearnSettings *learn;
} WpSiteRules;

/* A pattern goes over path and query. It may have * and ?, may leave out leading folders, and if it names a
 * folder it covers all within. */
gboolean wp_path_matches_any(const char *path, const char *const *patterns);

/* Whether robots.txt or `exclude` bars an address. FALSE for NULL. */
gboolean wp_path_is_barred(const char *path, const WpRobots *robots, const char *const *exclude);

/* The start of a path that names one version or language of a site. */
typedef struct {
    const char *path;
    gsize length; /* 0: no scope */
} WpScope;

/* By the pattern that matches the most. */
WpScope wp_scope_of(const WpOwnerRules *rules, const char *path);

/* Whether one lies within the other. A page without a scope belongs with all. */
gboolean wp_scopes_agree(WpScope left, WpScope right);
