#include "core/map/rules.h"

#include <fnmatch.h>
#include <string.h>

static gboolean matches(const char *pattern, const char *path) {
    const char *before = *pattern == '/' || *pattern == '*' ? "" : "*/";
    g_autofree char *itself = g_strconcat(before, pattern, NULL);
    g_autofree char *within = g_strconcat(itself, g_str_has_suffix(pattern, "/") ? "*" : "/*", NULL);
    return g_pattern_match_simple(itself, path) || g_pattern_match_simple(within, path);
}

gboolean wp_path_matches_any(const char *path, const char *const *patterns) {
    if (!patterns || !*patterns)
        return FALSE;
    /* An owner writes "/café/", where a path has "/caf%C3%A9/". */
    g_autofree char *unescaped = strchr(path, '%') ? g_uri_unescape_string(path, NULL) : NULL;
    gboolean is_readable = unescaped && g_utf8_validate(unescaped, -1, NULL);
    for (; *patterns; patterns++)
        if (matches(*patterns, path) || (is_readable && matches(*patterns, unescaped)))
            return TRUE;
    return FALSE;
}

gboolean wp_path_is_barred(const char *path, const WpRobots *robots, const char *const *exclude) {
    return path && (wp_path_matches_any(path, exclude) || !wp_robots_allow(robots, path));
}

/* A pattern covers as many folders of the path as it has itself. */
static gsize matched_length(const char *pattern, const char *path) {
    g_autofree char *folders = g_strconcat(pattern, g_str_has_suffix(pattern, "/") ? "" : "/", NULL);
    gsize length = 0;
    for (const char *slash = strchr(folders, '/'); slash; slash = strchr(slash + 1, '/')) {
        length += strcspn(path + length, "/?");
        if (path[length++] != '/')
            return 0;
    }
    g_autofree char *start = g_strndup(path, length);
    return fnmatch(folders, start, FNM_PATHNAME) == 0 ? length : 0;
}

WpScope wp_scope_of(const WpOwnerRules *rules, const char *path) {
    WpScope scope = {path, 0};
    for (char **pattern = rules->scopes; pattern && *pattern; pattern++) {
        gsize length = matched_length(*pattern, path);
        scope.length = MAX(scope.length, length);
    }
    return scope;
}

gboolean wp_scopes_agree(WpScope left, WpScope right) {
    gsize shared = MIN(left.length, right.length);
    return shared == 0 || strncmp(left.path, right.path, shared) == 0;
}
