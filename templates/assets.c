#include "templates/assets.h"

#include <gio/gio.h>
#include <jansson.h>

typedef enum {
    ASSET_PANEL_CSS,
    ASSET_PANEL_JS,
    ASSET_PAGE_CSS,
    ASSET_FRAME_JS,
    ASSET_RESULTS_JS,
    ASSET_COUNT,
} Asset;

static const char *const ASSET_NAMES[ASSET_COUNT] = {"panel.css", "panel.js", "page.css", "frame.js",
                                                     "results.js"};

/* Each after those that it imports. */
static const char *const PANEL_MODULES[] = {"basics",  "staying",   "contents", "measuring",
                                            "placing", "following", "typing",   "start"};

enum {
    VERSION_LENGTH = 8
};

struct WpAssets {
    char version[VERSION_LENGTH + 1];
    WpAsset all[ASSET_COUNT];
};

static GString *load(const char *name) {
    g_autofree char *path = g_strconcat("/wornpath/templates/", name, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    if (!bytes)
        g_error("%s is not compiled in", path);
    return g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

static GString *append_without(GString *out, const char *name, const char *pattern,
                               GRegexCompileFlags flags) {
    g_autoptr(GString) source = load(name);
    g_autoptr(GRegex) unwanted = g_regex_new(pattern, flags, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(unwanted, source->str, -1, 0, "", 0, NULL);
    return g_string_append(out, rest);
}

GString *wp_source_compact(const char *name) {
    return append_without(g_string_new(""), name, "<!--.*?-->|/\\*.*?\\*/|\\n *", G_REGEX_DOTALL);
}

/* To outrank whatever the site's own CSS says. */
static GString *load_important(const char *name) {
    GString *css = wp_source_compact(name);
    g_string_replace(css, ";", "!important;", 0);
    return css;
}

static void set_script_string(GString *script, const char *placeholder, const char *value) {
    json_auto_t *string = json_string(value);
    char *literal = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_replace(script, placeholder, literal, 1);
    free(literal);
}

/* One classic script: modules would cost a request each, and have no document.currentScript. */
static GString *join_panel_script(const WpWording *wording, const char *panel_css) {
    GString *script = g_string_new("(() => {\n\"use strict\";\n"
                                   "if (!(document.currentScript instanceof HTMLScriptElement)) return;\n");
    for (gsize i = 0; i < G_N_ELEMENTS(PANEL_MODULES); i++) {
        g_autofree char *name = g_strconcat("panel/script/", PANEL_MODULES[i], ".js", NULL);
        append_without(script, name, "^import [^;]*;\\n|^export ", G_REGEX_MULTILINE);
    }
    g_string_append(script, "})();\n");

    g_autoptr(GString) styles = g_string_prepend(load_important("panel/typing.css"), panel_css);
    set_script_string(script, "\"{{panel.css}}\"", styles->str);
    set_script_string(script, "\"{{heading}}\"", wording->heading);
    set_script_string(script, "\"{{search}}\"", wording->search);
    set_script_string(script, "\"{{language}}\"", wording->language);
    set_script_string(script, "\"{{next}}\"", wording->next);
    set_script_string(script, "\"{{shortcuts}}\"", wording->shortcuts);
    set_script_string(script, "\"{{related}}\"", wording->related);
    return script;
}

static WpAsset asset_from(const char *content_type, GString *text) {
    gsize length = text->len;
    return (WpAsset){content_type, g_string_free(text, FALSE), length};
}

WpAssets *wp_assets_new(const WpWording *wording) {
    static const char css[] = "text/css; charset=utf-8", js[] = "text/javascript; charset=utf-8";
    WpAssets *assets = g_new0(WpAssets, 1);
    WpAsset *all = assets->all;
    g_autoptr(GString) results_css = wp_source_compact("results/results.css");
    g_autoptr(GString) start_css = wp_source_compact("start/start.css");
    GString *page_css = g_string_append(wp_source_compact("page.css"), results_css->str);
    all[ASSET_PANEL_CSS] = asset_from(css, load_important("panel/panel.css"));
    all[ASSET_PANEL_JS] = asset_from(js, join_panel_script(wording, all[ASSET_PANEL_CSS].bytes));
    all[ASSET_PAGE_CSS] = asset_from(css, g_string_append(page_css, start_css->str));
    all[ASSET_FRAME_JS] = asset_from(js, load("panel/frame.js"));
    all[ASSET_RESULTS_JS] = asset_from(js, load("results/results.js"));

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (Asset i = 0; i < ASSET_COUNT; i++)
        g_checksum_update(checksum, (const guchar *)all[i].bytes, -1);
    g_strlcpy(assets->version, g_checksum_get_string(checksum), sizeof assets->version);
    return assets;
}

void wp_assets_free(WpAssets *assets) {
    for (Asset i = 0; i < ASSET_COUNT; i++)
        g_free((char *)assets->all[i].bytes);
    g_free(assets);
}

const WpAsset *wp_assets_find(const WpAssets *assets, const char *name) {
    for (Asset i = 0; i < ASSET_COUNT; i++)
        if (g_str_equal(name, ASSET_NAMES[i]))
            return &assets->all[i];
    return NULL;
}

const char *wp_assets_version(const WpAssets *assets) {
    return assets->version;
}
