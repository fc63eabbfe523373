#include "templates/experiments/page.h"

#include <gio/gio.h>

#include "templates/template.h"

#define REAL_DIGITS 6

static const char *const SLOT_NAMES[] = {"title", "summary", "tokens", "style", "data", "d3", "script", NULL};

static GBytes *load(const char *path) {
    return g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
}

/* Without a "<", no text can end its script element. */
static GString *script_safe(const json_t *data) {
    char *dumped = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));
    g_auto(GStrv) parts = g_strsplit(dumped, "<", -1);
    g_autofree char *joined = g_strjoinv("\\u003c", parts);
    free(dumped);
    return g_string_new(joined);
}

GString *wp_render_experiment(const char *title, const char *summary, const json_t *data) {
    g_autoptr(GString) markup = wp_source_compact("experiments/page.html");
    g_autoptr(GString) tokens = wp_source_compact("dashboard/styles/tokens.css");
    g_autoptr(GString) style = wp_source_compact("experiments/page.css");
    g_autoptr(GString) json = script_safe(data);
    /* A resource is followed by a zero byte. */
    g_autoptr(GBytes) d3 = load("/wornpath/templates/dashboard/lib/d3.min.js");
    g_autoptr(GBytes) script = load("/wornpath/templates/experiments/page.js");
    const char *values[] = {title,
                            summary,
                            tokens->str,
                            style->str,
                            json->str,
                            g_bytes_get_data(d3, NULL),
                            g_bytes_get_data(script, NULL)};
    WpTemplate *template = wp_template_new(markup->str, SLOT_NAMES);
    GString *page = g_string_new("");
    wp_template_fill(template, page, &(WpFilling){values, NULL});
    wp_template_free(template);
    return page;
}
