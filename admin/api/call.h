/* admin/api/call.h: one of the owner's questions or orders, from the admin address or a command.
 * docs/api.md has the answers.
 * Errors: a WP_ERROR_USAGE is the caller's mistake. */
#pragma once
#include <jansson.h>

#include "core/insight/traffic.h"
#include "core/stop.h"
#include "proxy/proxy.h"

typedef struct {
    const WpSettings *settings;
    const WpProxy *proxy; /* NULL for a command */
    /* These three are the call's alone: no lock is needed, and no reader waits for them. */
    WpStore *store;
    const WpMap *map;
    const WpHistory *history;
    const GPtrArray *params; /* as proxy/http/params.h gives them */
    const json_t *body;      /* of a POST; else NULL */
    const char *origin;      /* unless NULL, it stands in for that of the period's site */
    WpPeriod period;
    const WpWatch *watch; /* of a job, which gives NULL once it is stopped; else NULL */
} WpApiCall;

/* Gives a new JSON object, or NULL with an error. */
typedef json_t *(*WpApi)(const WpApiCall *call, GError **error);

/* The method of a long call, which admin/jobs.h runs. */
#define WP_API_JOB "GET, POST"

typedef struct {
    const char *method, *name; /* after /api/; NULL ends a list */
    WpApi answer;
} WpApiRoute;

/* Sets the period from the parameters `site`, `from` and `to`. A reverse proxy's own site is the default. */
gboolean wp_api_read_period(WpApiCall *call, GError **error);

/* A whole number from 1 to `most`, or `usual` if the parameter is absent. */
gboolean wp_api_read_count(const WpApiCall *call, const char *name, guint usual, guint most, guint *count,
                           GError **error);
/* A whole number in the body. Sets *number only if the field is there. */
gboolean wp_api_read_number(const WpApiCall *call, const char *field, json_int_t least, json_int_t most,
                            json_int_t *number, GError **error);
/* An address or a bare path, as a URL that the map can be asked for. */
gboolean wp_api_read_url(const WpApiCall *call, const char *text, WpUrl *url, GError **error);
/* The known page that `text` names. */
const WpPage *wp_api_read_page(const WpApiCall *call, const char *text, GError **error);

/* {"url", "path", "title", "visibility"}, or null. The title is never empty. */
json_t *wp_api_page(const WpApiCall *call, const WpPage *page);
json_t *wp_api_page_by_id(const WpApiCall *call, WpPageId id);
/* ISO 8601, from Unix milliseconds. */
json_t *wp_api_time(gint64 time);
/* null if there is no whole. */
json_t *wp_api_ratio(double part, double whole);
