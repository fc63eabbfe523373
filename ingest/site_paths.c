#include "ingest/site_paths.h"

#include <string.h>

#include "core/never_stored.h"

static gboolean is_our_endpoint(const char *path) {
    const char *found = strstr(path, "/" WP_ENDPOINT_FOLDER);
    return found && (gsize)(found - path) < strcspn(path, "?");
}

gboolean wp_site_has_origin(const WpSiteNames *site, const char *origin) {
    return g_str_equal(origin, site->origin) || (site->aliases && g_strv_contains(site->aliases, origin));
}

gboolean wp_site_resolve(const WpSiteNames *site, WpUrl *url, const char *base, const char *text) {
    if (!wp_url_parse(url, base, text))
        return FALSE;
    if (wp_site_has_origin(site, url->origin) && !is_our_endpoint(url->path) &&
        !wp_path_is_never_stored(url->path))
        return TRUE;
    wp_url_clear(url);
    return FALSE;
}

gboolean wp_path_names_a_file(const char *path) {
    static const char *const extensions[] = {
        "7z",   "apk", "avi",  "avif",  "bmp", "bz2",  "css", "csv",  "deb",  "dmg",  "doc", "docx",
        "epub", "exe", "flac", "gif",   "gz",  "ico",  "iso", "jar",  "jpeg", "jpg",  "m4a", "mkv",
        "mov",  "mp3", "mp4",  "msi",   "odp", "ods",  "odt", "ogg",  "otf",  "pdf",  "png", "ppt",
        "pptx", "rar", "rpm",  "svg",   "tar", "tgz",  "tif", "tiff", "ttf",  "wasm", "wav", "webm",
        "webp", "whl", "woff", "woff2", "xls", "xlsx", "xz",  "zip",  "zst",  NULL};
    const char *name = path + wp_path_folder_length(path);
    const char *dot = strrchr(name, '.');
    /* "view?file=a.pdf" and a wiki's "File:A.png" are pages about a file. */
    if (!dot || strpbrk(name, "?:") || strstr(name, "%3A"))
        return FALSE;
    g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
    return g_strv_contains(extensions, extension);
}

gboolean wp_status_is_redirect(guint status) {
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

WpCopy *wp_copy_from_status(const WpSiteNames *site, const char *path, const char *url, guint status,
                            const char *location) {
    if (status == 200 || status == 404 || status == 410)
        return wp_copy_new(path, WP_COPY_GONE);
    g_auto(WpUrl) target = {0};
    if (!wp_status_is_redirect(status) || !location || !wp_site_resolve(site, &target, url, location))
        return wp_copy_new(path, WP_COPY_CLOSED);
    WpCopy *copy = wp_copy_new(path, status == 301 || status == 308 ? WP_COPY_MOVED : WP_COPY_DETOUR);
    copy->target = g_steal_pointer(&target.path);
    copy->target_spelling = g_steal_pointer(&target.spelling);
    return copy;
}
