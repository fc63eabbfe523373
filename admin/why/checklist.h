/* admin/why/checklist.h: the answer to one of the owner's questions about an address, as a list of
 * checks in plain sentences. docs/admin.md has its JSON. */
#pragma once
#include "admin/api/call.h"

/* In order of weight. */
typedef enum {
    WP_CHECK_PASS,
    WP_CHECK_NOTE, /* worth knowing, but it decides nothing */
    WP_CHECK_UNKNOWN,
    WP_CHECK_FAIL,
} WpCheckResult;

typedef struct {
    json_t *checks;
    WpCheckResult worst;
} WpChecklist;

/* An address that the owner asks about. */
typedef struct {
    const WpApiCall *call;
    WpUrl url;
    const WpMapSite *site; /* NULL if the store has none there */
    const WpPage *exact;   /* at this very address; NULL if there is none */
    const WpPage *page;    /* where a reader ends up, after merges and redirects; or NULL */
    gboolean is_outside;   /* of a reverse proxy's site */
} WpSubject;

/* `cure` may be NULL. */
G_GNUC_PRINTF(5, 6)
void wp_check(WpChecklist *list, const char *kind, WpCheckResult result, const char *cure, const char *format,
              ...);

/* Takes the checks. */
json_t *wp_checklist_json(WpChecklist *list);

/* Does the address get a panel? */
void wp_why_panel(WpChecklist *list, const WpSubject *subject);
/* May it be suggested and found? */
void wp_why_shown(WpChecklist *list, const WpSubject *subject);
/* Is it among the ten of `on`? */
void wp_why_listed(WpChecklist *list, const WpSubject *subject, const WpSubject *on);
