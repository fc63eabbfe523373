/* templates/assets.h: the scripts and stylesheets that we serve, put together from their compiled-in sources.
 * Threads: a WpAssets is read-only once made. */
#pragma once
#include <glib.h>

typedef struct {
    char *heading; /* the panel's title */
    char *search;  /* the search box's label */
    char *language;
    char *next, *shortcuts, *related; /* the groups' labels */
} WpWording;

typedef struct {
    const char *content_type;
    const char *bytes;
    gsize length;
} WpAsset;

typedef struct WpAssets WpAssets;

WpAssets *wp_assets_new(const WpWording *wording);
void wp_assets_free(WpAssets *assets);

/* NULL if none has this name. */
const WpAsset *wp_assets_find(const WpAssets *assets, const char *name);
/* A fingerprint of them all. */
const char *wp_assets_version(const WpAssets *assets);

/* A file under templates/, without comments, line ends and indentation: in our HTML and CSS, a line break is
 * not a space. */
GString *wp_source_compact(const char *name);
