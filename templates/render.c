#include "templates/render.h"

#include "templates/template.h"
#include "templates/titles.h"

#include <jansson.h>

#define PINNED_LABEL "Pinned" /* as in basics.js */

typedef enum {
    SLOT_ROWS,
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
    SLOT_FOLDER,
    SLOT_LINKS,
    SLOT_URL,
    SLOT_TITLE,
    SLOT_NOTE,
    SLOT_LABEL,
    SLOT_OPENS_GROUP,
    SLOT_CLOSES_GROUP,
    SLOT_WAITS,
    SLOT_COUNT,
} Slot;

static const char *const SLOT_NAMES[SLOT_COUNT + 1] = {
    [SLOT_ROWS] = "rows",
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
    [SLOT_FOLDER] = "folder",
    [SLOT_LINKS] = "links",
    [SLOT_URL] = "url",
    [SLOT_TITLE] = "title",
    [SLOT_NOTE] = "note",
    [SLOT_LABEL] = "label",
    [SLOT_OPENS_GROUP] = "opens_group",
    [SLOT_CLOSES_GROUP] = "closes_group",
    [SLOT_WAITS] = "waits",
};

struct WpTemplates {
    WpWording wording;
    WpAssets *assets;
    WpTemplate *panel, *frame, *listing;
    WpResultsTemplates *results;
};

static WpTemplate *load_template(const char *name, const char *panel_css) {
    g_autoptr(GString) source = wp_source_compact(name);
    g_string_replace(source, "{{panel.css}}", panel_css, 0);
    return wp_template_new(source->str, SLOT_NAMES);
}

WpTemplates *wp_templates_new(const WpWording *wording) {
    WpTemplates *templates = g_new0(WpTemplates, 1);
    templates->wording.heading = g_utf8_make_valid(wording->heading, -1);
    templates->wording.search = g_utf8_make_valid(wording->search, -1);
    templates->wording.language = g_utf8_make_valid(wording->language, -1);
    templates->wording.next = g_utf8_make_valid(wording->next, -1);
    templates->wording.shortcuts = g_utf8_make_valid(wording->shortcuts, -1);
    templates->wording.related = g_utf8_make_valid(wording->related, -1);
    templates->assets = wp_assets_new(&templates->wording);
    templates->results = wp_results_templates_new(&templates->wording, wp_assets_version(templates->assets));

    const char *panel_css = wp_assets_find(templates->assets, "panel.css")->bytes;
    templates->panel = load_template("panel/panel.html", panel_css);
    templates->frame = load_template("panel/frame.html", panel_css);
    templates->listing = load_template("listing.html", panel_css);
    return templates;
}

void wp_templates_free(WpTemplates *templates) {
    if (!templates)
        return;
    wp_template_free(templates->panel);
    wp_template_free(templates->frame);
    wp_template_free(templates->listing);
    wp_results_templates_free(templates->results);
    wp_assets_free(templates->assets);
    g_free(templates->wording.heading);
    g_free(templates->wording.search);
    g_free(templates->wording.language);
    g_free(templates->wording.next);
    g_free(templates->wording.shortcuts);
    g_free(templates->wording.related);
    g_free(templates);
}

const WpAsset *wp_templates_asset(const WpTemplates *templates, const char *name) {
    return wp_assets_find(templates->assets, name);
}

const char *wp_templates_version(const WpTemplates *templates) {
    return wp_assets_version(templates->assets);
}

const WpResultsTemplates *wp_templates_results(const WpTemplates *templates) {
    return templates->results;
}

static void load_link(const char **values, const void *rows, guint index) {
    const WpLinkView *link = (const WpLinkView *)rows + index;
    values[SLOT_URL] = link->url;
    values[SLOT_TITLE] = link->title;
    values[SLOT_NOTE] = link->note;
}

static void fill(const WpTemplates *templates, const WpTemplate *template, GString *out, const char **values,
                 const WpRows *rows) {
    values[SLOT_HEADING] = templates->wording.heading;
    values[SLOT_SEARCH] = templates->wording.search;
    values[SLOT_LANGUAGE] = templates->wording.language;
    values[SLOT_VERSION] = wp_assets_version(templates->assets);
    values[SLOT_LINKS] = wp_flag(rows->count > 0);
    wp_template_fill(template, out, &(WpFilling){values, rows});
}

static void render(const WpTemplates *templates, const WpTemplate *template, GString *out,
                   const char **values, const WpLinkView *links, guint count) {
    fill(templates, template, out, values, &(WpRows){links, count, load_link});
}

typedef struct {
    const WpLinkView *links;
    guint count;
    const char *labels[WP_LIST_LENGTH]; /* the same pointer throughout a group */
    WpTitle titles[WP_LIST_LENGTH];
    GString *title; /* of the row being written */
} PanelRows;

static int place_of(WpGroup group) {
    return group == WP_GROUP_PINNED ? -1 : (int)group;
}

static gboolean is_ordered_by_group(const WpPanelView *view) {
    for (guint i = 1; view->groups && i < view->link_count; i++)
        if (place_of(view->groups[i]) < place_of(view->groups[i - 1]))
            return FALSE;
    return view->groups != NULL;
}

static void arrange_rows(PanelRows *rows, const WpWording *wording, const WpPanelView *view) {
    const char *labels[] = {[WP_GROUP_NEXT] = wording->next,
                            [WP_GROUP_SHORTCUT] = wording->shortcuts,
                            [WP_GROUP_RELATED] = wording->related,
                            [WP_GROUP_PINNED] = PINNED_LABEL};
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
    values[SLOT_OPENS_GROUP] = wp_flag(index == 0 || label != rows->labels[index - 1]);
    values[SLOT_CLOSES_GROUP] = wp_flag(index == rows->count - 1 || label != rows->labels[index + 1]);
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
    if (view->hidden_origin) /* staying.js computes the same function, which GLib documents as djb's */
        g_snprintf(origin_hash, sizeof origin_hash, "%u", g_str_hash(view->hidden_origin));
    g_autofree char *page_parameter =
        view->frame_endpoints ? g_uri_escape_string(view->page_url, ":/", FALSE) : NULL;

    const char *values[SLOT_COUNT] = {
        [SLOT_ENDPOINTS] = view->endpoints,
        [SLOT_PAGE] = view->page_url,
        [SLOT_MARKUP] = wp_flag(view->with_markup),
        [SLOT_SCRIPT] = wp_flag(view->with_script),
        [SLOT_FORM] = wp_flag(view->with_form),
        [SLOT_LINKED_STYLE] = wp_flag(view->style == WP_STYLE_LINKED),
        [SLOT_INLINE_STYLE] = wp_flag(view->style == WP_STYLE_INLINE),
        [SLOT_FRAME] = view->frame_endpoints,
        [SLOT_PAGE_PARAMETER] = page_parameter,
        [SLOT_ORIGIN_HASH] = origin_hash,
        [SLOT_WAITS] = wp_flag(view->awaits_answer),
    };
    g_autoptr(GString) title = g_string_sized_new(100);
    PanelRows rows = {.title = title};
    arrange_rows(&rows, &templates->wording, view);
    fill(templates, templates->panel, out, values, &(WpRows){&rows, rows.count, load_panel_row});
    if (view->prefetch_url)
        append_speculation_rules(out, view->prefetch_url);
}

void wp_render_frame(const WpTemplates *templates, GString *out, const WpPanelView *view) {
    const char *values[SLOT_COUNT] = {[SLOT_ENDPOINTS] = view->endpoints, [SLOT_PAGE] = view->page_url};
    render(templates, templates->frame, out, values, view->links, view->link_count);
}

void wp_render_listing(const WpTemplates *templates, GString *out, const char *folder,
                       const WpLinkView *entries, guint count) {
    const char *values[SLOT_COUNT] = {[SLOT_FOLDER] = folder};
    render(templates, templates->listing, out, values, entries, count);
}
