/* ingest/site_paths.h: which addresses belong to a site, and what an answer says about one of them.
 * Threads: any. */
#pragma once
#include "core/copy.h"
#include "core/map/rules.h"
#include "core/url.h"

typedef struct {
    const char *origin;
    const char *const *aliases; /* NULL-terminated, or NULL */
} WpSiteNames;

gboolean wp_site_has_origin(const WpSiteNames *site, const char *origin);

/* As wp_url_parse, but FALSE (with `url` empty) for another site's address, a never-stored one, or
 * one of our own endpoints. */
G_GNUC_WARN_UNUSED_RESULT gboolean wp_site_resolve(const WpSiteNames *site, WpUrl *url, const char *base,
                                                   const char *text);

/* An image, archive or other download, by its extension. */
gboolean wp_path_names_a_file(const char *path);

gboolean wp_status_is_redirect(guint status);

/* The copy of `path`, requested as `url`, for an answer that is no page. A redirect to another
 * spelling of `path` has `path` itself as its target, and must not be stored so. */
WpCopy *wp_copy_from_status(const WpSiteNames *site, const char *path, const char *url, guint status,
                            const char *location);
