#include "templates/render.h"

#include "templates/template.h"
#include "templates/titles.h"

#include <gio/gio.h>
#include <jansson.h>

typedef enum {
    SLOT_HEADING,
    SLOT_SEARCH,
    SLOT_LANGUAGE,
    SLOT_VERSION,
    SLOT_ENDPOINTS,
    SLOT_PAGE,
    SLOT_MARKUP,
    SLOT_SCRIPT,
    SLOT_FORM,
    SLOT_LINKED_STYLE,
    SLOT_INLINE_STYLE,
    SLOT_FRAME,
    SLOT_PAGE_PARAMETER,
    SLOT_ORIGIN_HASH,
    SLOT_HOME,
    SLOT_QUERY,
    SLOT_FOLDER,
    SLOT_LINKS,
    SLOT_URL,
    SLOT_TITLE,
    SLOT_NOTE,
    SLOT_LABEL,
    SLOT_OPENS_GROUP,
    SLOT_CLOSES_GROUP,
    SLOT_COUNT,
} Slot;

static const char *const SLOT_NAMES[SLOT_COUNT + 1] = {
    [SLOT_HEADING] = "heading",
    [SLOT_SEARCH] = "search",
    [SLOT_LANGUAGE] = "language",
    [SLOT_VERSION] = "version",
    [SLOT_ENDPOINTS] = "endpoints",
    [SLOT_PAGE] = "page",
    [SLOT_MARKUP] = "markup",
    [SLOT_SCRIPT] = "script",
    [SLOT_FORM] = "form",
    [SLOT_LINKED_STYLE] = "linked_style",
    [SLOT_INLINE_STYLE] = "inline_style",
    [SLOT_FRAME] = "frame",
    [SLOT_PAGE_PARAMETER] = "page_parameter",
    [SLOT_ORIGIN_HASH] = "origin_hash",
    [SLOT_HOME] = "home",
    [SLOT_QUERY] = "query",
    [SLOT_FOLDER] = "folder",
    [SLOT_LINKS] = "links",
    [SLOT_URL] = "url",
    [SLOT_TITLE] = "title",
    [SLOT_NOTE] = "note",
    [SLOT_LABEL] = "label",
    [SLOT_OPENS_GROUP] = "opens_group",
    [SLOT_CLOSES_GROUP] = "closes_group",
};

typedef enum {
    ASSET_PANEL_CSS,
    ASSET_PANEL_JS,
    ASSET_PAGE_CSS,
    ASSET_FRAME_JS,
    ASSET_COUNT,
} Asset;

static const char *const ASSET_NAMES[ASSET_COUNT] = {"panel.css", "panel.js", "page.css", "frame.js"};

enum {
    VERSION_LENGTH = 8
};

struct WpTemplates {
    WpWording wording;
    char version[VERSION_LENGTH + 1]; /* the fingerprint of all assets */
    WpAsset assets[ASSET_COUNT];
    WpTemplate *panel, *frame, *search, *listing;
};

static GString *load(const char *name) {
    g_autofree char *path = g_strconcat("/wornpath/templates/", name, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    if (!bytes)
        g_error("%s is not compiled in", path);
    return g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

/* Without comments, line ends and indentation: in HTML and CSS sources, a line break is not a space. */
static GString *load_compact(const char *name) {
    g_autoptr(GString) source = load(name);
    g_autoptr(GRegex) layout = g_regex_new("<!--.*?-->|/\\*.*?\\*/|\\n *", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *compact = g_regex_replace_literal(layout, source->str, -1, 0, "", 0, NULL);
    return g_string_new(compact);
}

static WpTemplate *load_template(const char *name, const char *panel_css) {
    g_autoptr(GString) source = load_compact(name);
    g_string_replace(source, "{{panel.css}}", panel_css, 0);
    return wp_template_new(source->str, SLOT_NAMES);
}

static void set_script_string(GString *script, const char *placeholder, const char *value) {
    json_auto_t *string = json_string(value);
    char *literal = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    g_string_replace(script, placeholder, literal, 1);
    free(literal);
}

static WpAsset asset_from(const char *content_type, GString *text) {
    gsize length = text->len;
    return (WpAsset){content_type, g_string_free(text, FALSE), length};
}

static void load_assets(WpTemplates *templates) {
    static const char css[] = "text/css; charset=utf-8", js[] = "text/javascript; charset=utf-8";

    GString *panel_css = load_compact("panel.css");
    g_string_replace(panel_css, ";", "!important;", 0); /* to outrank whatever the site's own CSS says */
    GString *panel_js = load("panel.js");
    set_script_string(panel_js, "\"{{panel.css}}\"", panel_css->str);
    set_script_string(panel_js, "\"{{heading}}\"", templates->wording.heading);
    set_script_string(panel_js, "\"{{search}}\"", templates->wording.search);
    set_script_string(panel_js, "\"{{language}}\"", templates->wording.language);
    set_script_string(panel_js, "\"{{next}}\"", templates->wording.next);
    set_script_string(panel_js, "\"{{shortcuts}}\"", templates->wording.shortcuts);
    set_script_string(panel_js, "\"{{related}}\"", templates->wording.related);

    templates->assets[ASSET_PANEL_CSS] = asset_from(css, panel_css);
    templates->assets[ASSET_PANEL_JS] = asset_from(js, panel_js);
    templates->assets[ASSET_PAGE_CSS] = asset_from(css, load_compact("page.css"));
    templates->assets[ASSET_FRAME_JS] = asset_from(js, load("frame.js"));

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (Asset i = 0; i < ASSET_COUNT; i++)
        g_checksum_update(checksum, (const guchar *)templates->assets[i].bytes, -1);
    g_strlcpy(templates->version, g_checksum_get_string(checksum), sizeof templates->version);
}

WpTemplates *wp_templates_new(const WpWording *wording) {
    WpTemplates *templates = g_new0(WpTemplates, 1);
    templates->wording.heading = g_utf8_make_valid(wording->heading, -1);
    templates->wording.search = g_utf8_make_valid(wording->search, -1);
    templates->wording.language = g_utf8_make_valid(wording->language, -1);
    templates->wording.next = g_utf8_make_valid(wording->next, -1);
    templates->wording.shortcuts = g_utf8_make_valid(wording->shortcuts, -1);
    templates->wording.related = g_utf8_make_valid(wording->related, -1);
    load_assets(templates);

    const char *panel_css = templates->assets[ASSET_PANEL_CSS].bytes;
    templates->panel = load_template("panel.html", panel_css);
    templates->frame = load_template("frame.html", panel_css);
    templates->search = load_template("search.html", panel_css);
    templates->listing = load_template("listing.html", panel_css);
    return templates;
}

void wp_templates_free(WpTemplates *templates) {
    if (!templates)
        return;
    wp_template_free(templates->panel);
    wp_template_free(templates->frame);
    wp_template_free(templates->search);
    wp_template_free(templates->listing);
    for (Asset i = 0; i < ASSET_COUNT; i++)
        g_free((char *)templates->assets[i].bytes);
    g_free(templates->wording.heading);
    g_free(templates->wording.search);
    g_free(templates->wording.language);
    g_free(templates->wording.next);
    g_free(templates->wording.shortcuts);
    g_free(templates->wording.related);
    g_free(templates);
}

const WpAsset *wp_templates_asset(const WpTemplates *templates, const char *name) {
    for (Asset i = 0; i < ASSET_COUNT; i++)
        if (g_str_equal(name, ASSET_NAMES[i]))
            return &templates->assets[i];
    return NULL;
}

static const char *flag(gboolean is_set) {
    return is_set ? "yes" : NULL;
}

static void load_link(const char **values, const void *rows, guint index) {
    const WpLinkView *link = (const WpLinkView *)rows + index;
    values[SLOT_URL] = link->url;
    values[SLOT_TITLE] = link->title;
    values[SLOT_NOTE] = link->note;
}

static void fill(const WpTemplates *templates, const WpTemplate *template, GString *out,
                 const WpFilling *filling) {
    const char **values = filling->values;
    values[SLOT_HEADING] = templates->wording.heading;
    values[SLOT_SEARCH] = templates->wording.search;
    values[SLOT_LANGUAGE] = templates->wording.language;
    values[SLOT_VERSION] = templates->version;
    values[SLOT_LINKS] = flag(filling->row_count > 0);
    wp_template_fill(template, out, filling);
}

static void render(const WpTemplates *templates, const WpTemplate *template, GString *out,
                   const char **values, const WpLinkView *links, guint count) {
    fill(templates, template, out, &(WpFilling){values, links, count, load_link});
}

typedef struct {
    const WpLinkView *links;
    guint count;
    const char *labels[WP_LIST_LENGTH]; /* the same pointer throughout a group */
    WpTitle titles[WP_LIST_LENGTH];
    GString *title; /* of the row being written */
} PanelRows;

static gboolean is_ordered_by_group(const WpPanelView *view) {
    for (guint i = 1; view->groups && i < view->link_count; i++)
        if (view->groups[i] < view->groups[i - 1])
            return FALSE;
    return view->groups != NULL;
}

static void arrange_rows(PanelRows *rows, const WpWording *wording, const WpPanelView *view) {
    const char *labels[] = {[WP_GROUP_NEXT] = wording->next,
                            [WP_GROUP_SHORTCUT] = wording->shortcuts,
                            [WP_GROUP_RELATED] = wording->related};
    gboolean is_labelled = is_ordered_by_group(view);
    rows->links = view->links;
    rows->count = MIN(view->link_count, WP_LIST_LENGTH);
    for (guint i = 0; i < rows->count; i++) {
        rows->labels[i] = is_labelled ? labels[view->groups[i]] : NULL;
        rows->titles[i] = (WpTitle){view->links[i].title, strlen(view->links[i].title)};
    }
    wp_titles_drop_shared_ending(rows->titles, rows->count);
}

static void load_panel_row(const char **values, const void *panel_rows, guint index) {
    const PanelRows *rows = panel_rows;
    const WpTitle *title = &rows->titles[index];
    load_link(values, rows->links, index);
    if (title->text[title->length])
        values[SLOT_TITLE] =
            g_string_append_len(g_string_truncate(rows->title, 0), title->text, (gssize)title->length)->str;
    const char *label = values[SLOT_LABEL] = rows->labels[index];
    values[SLOT_OPENS_GROUP] = flag(index == 0 || label != rows->labels[index - 1]);
    values[SLOT_CLOSES_GROUP] = flag(index == rows->count - 1 || label != rows->labels[index + 1]);
}

static void append_speculation_rules(GString *out, const char *url) {
    json_auto_t *rules = json_pack("{s:[{s:s,s:[s]}]}", "prefetch", "source", "list", "urls", url);
    if (!rules) /* the address is not UTF-8 */
        return;
    char *json = json_dumps(rules, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autoptr(GString) text = g_string_new(json);
    free(json);
    g_string_replace(text, "<", "\\u003C", 0); /* a script element knows no character references */
    g_string_append_printf(out, "<script type=\"speculationrules\">%s</script>", text->str);
}

void wp_render_panel(const WpTemplates *templates, GString *out, const WpPanelView *view) {
    char origin_hash[sizeof "4294967295"] = "";
    if (view->hidden_origin) /* panel.js computes the same function, which GLib documents as djb's */
        g_snprintf(origin_hash, sizeof origin_hash, "%u", g_str_hash(view->hidden_origin));
    g_autofree char *page_parameter =
        view->frame_endpoints ? g_uri_escape_string(view->page_url, ":/", FALSE) : NULL;

    const char *values[SLOT_COUNT] = {
        [SLOT_ENDPOINTS] = view->endpoints,
        [SLOT_PAGE] = view->page_url,
        [SLOT_MARKUP] = flag(view->with_markup),
        [SLOT_SCRIPT] = flag(view->with_script),
        [SLOT_FORM] = flag(view->with_form),
        [SLOT_LINKED_STYLE] = flag(view->style == WP_STYLE_LINKED),
        [SLOT_INLINE_STYLE] = flag(view->style == WP_STYLE_INLINE),
        [SLOT_FRAME] = view->frame_endpoints,
        [SLOT_PAGE_PARAMETER] = page_parameter,
        [SLOT_ORIGIN_HASH] = origin_hash,
    };
    g_autoptr(GString) title = g_string_sized_new(100);
    PanelRows rows = {.title = title};
    arrange_rows(&rows, &templates->wording, view);
    fill(templates, templates->panel, out, &(WpFilling){values, &rows, rows.count, load_panel_row});
    if (view->prefetch_url)
        append_speculation_rules(out, view->prefetch_url);
}

void wp_render_frame(const WpTemplates *templates, GString *out, const WpPanelView *view) {
    const char *values[SLOT_COUNT] = {[SLOT_ENDPOINTS] = view->endpoints, [SLOT_PAGE] = view->page_url};
    render(templates, templates->frame, out, values, view->links, view->link_count);
}

void wp_render_search(const WpTemplates *templates, GString *out, const WpSearchView *view) {
    const char *values[SLOT_COUNT] = {
        [SLOT_ENDPOINTS] = view->endpoints,
        [SLOT_HOME] = view->home_url,
        [SLOT_QUERY] = view->query,
        [SLOT_PAGE] = view->from_url,
    };
    render(templates, templates->search, out, values, view->results, view->result_count);
}

void wp_render_listing(const WpTemplates *templates, GString *out, const char *folder,
                       const WpLinkView *entries, guint count) {
    const char *values[SLOT_COUNT] = {[SLOT_FOLDER] = folder};
    render(templates, templates->listing, out, values, entries, count);
}
