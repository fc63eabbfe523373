#include "cli/settings/settings.h"

#include <gio/gio.h>
#include <ini.h>

#include "cli/settings/keys.h"
#include "core/error.h"

#define MOST_LINE_BYTES (64 * 1024)

typedef struct {
    WpSettings *settings;
    char **lines;
    int line; /* the last one read, from 1 */
    GHashTable *seen;
    GError *error;
} Reading;

gboolean wp_settings_set(WpSettings *settings, const char *name, const char *value, GError **error) {
    const WpKey *key = wp_key_find(name, error);
    if (!key)
        return FALSE;
    if (!wp_value_read(&key->form, value, (char *)settings + key->offset, error)) {
        g_prefix_error(error, "%s: ", key->name);
        return FALSE;
    }
    settings->rank.bonuses = settings->learn.bonuses;
    settings->learn.min_visitors = settings->rank.min_visitors;
    settings->rules.exclude = settings->crawl.rounds.exclude;
    settings->crawl.reading.links = settings->learn.most_links;
    return TRUE;
}

gboolean wp_settings_assign(WpSettings *settings, const char *assignment, GError **error) {
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    if (!parts[0] || !parts[1])
        return wp_refuse(error, "--set \"%s\" has no value; write it like learn.symmetry=0.3", assignment);
    return wp_settings_set(settings, g_strstrip(parts[0]), g_strstrip(parts[1]), error);
}

/* inih does not tell its handler the line, so the lines are counted as they are handed over. Without its
 * indentation, a line is never taken for the last one's continuation. */
static char *give_line(char *buffer, int room, void *data) {
    Reading *reading = data;
    char *line = reading->lines[reading->line];
    if (!line || reading->error)
        return NULL;
    reading->line++;
    if (g_strlcpy(buffer, g_strchug(line), (gsize)room) < (gsize)room - 1)
        return buffer;
    g_set_error(&reading->error, WP_ERROR, WP_ERROR_USAGE, "the line is longer than %d bytes; shorten it",
                room - 2);
    return NULL;
}

static char *unquote(const char *value) {
    gsize length = strlen(value);
    gboolean is_quoted = length >= 2 && (*value == '"' || *value == '\'') && value[length - 1] == *value;
    return is_quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
}

static int take_key(void *data, const char *section, const char *key, const char *value) {
    Reading *reading = data;
    g_autofree char *name = g_strconcat(section, *section ? "." : "", key, NULL);
    g_autofree char *text = unquote(value);
    if (!g_hash_table_add(reading->seen, g_ascii_strdown(name, -1)))
        return wp_refuse(&reading->error, "%s is set twice; keep one line, with all of a list's items on it",
                         name);
    return wp_settings_set(reading->settings, name, text, &reading->error);
}

static gboolean read_text(WpSettings *settings, const char *path, const char *text, GError **error) {
    /* Debian's inih takes these at run time. "#" begins a comment after a value too, but "#id" is a value. */
    ini_use_stack = false;
    ini_max_line = ini_initial_alloc = MOST_LINE_BYTES;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = (char *)";";
    g_autoptr(GRegex) comment = g_regex_new("[ \t]#[ \t].*$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(comment, text, -1, 0, "", 0, NULL);
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", bare, 0, 0);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reading reading = {.settings = settings, .lines = lines, .seen = seen};
    if (ini_parse_stream(give_line, &reading, take_key, &reading) == 0 && !reading.error)
        return TRUE;
    if (!reading.error)
        return wp_refuse(error,
                         "%s:%d: this line is neither [section] nor key = value; begin a comment with #",
                         path, reading.line);
    g_propagate_prefixed_error(error, reading.error, "%s:%d: ", path, reading.line);
    return FALSE;
}

gboolean wp_settings_read_file(WpSettings *settings, const char *path, GError **error) {
    g_autofree char *text = NULL;
    gsize length = 0;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &length, &failure))
        return wp_refuse(error, "%s; correct --config", failure->message);
    const char *bad = NULL;
    if (g_utf8_validate_len(text, length, &bad))
        return read_text(settings, path, text, error);
    int line = 1;
    for (const char *c = text; c < bad; c++)
        line += *c == '\n';
    return wp_refuse(error, "%s:%d: this is not UTF-8 text; save the file as UTF-8", path, line);
}

WpSettings *wp_settings_new(void) {
    WpSettings *settings = g_new0(WpSettings, 1);
    settings->learn.bonuses.of[WP_RULE_FREQUENCY] = 1;
    g_autoptr(GBytes) defaults = g_resources_lookup_data("/wornpath/conf/wornpath.conf", 0, NULL);
    g_autoptr(GError) error = NULL;
    if (!read_text(settings, "conf/wornpath.conf", g_bytes_get_data(defaults, NULL), &error))
        g_error("%s", error->message);
    return settings;
}

void wp_settings_free(WpSettings *settings) {
    for (const WpKey *key = wp_keys(); key->name; key++)
        wp_value_clear(&key->form, (char *)settings + key->offset);
    g_free(settings);
}
