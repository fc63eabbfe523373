#include "ingest/html/regions.h"

#include <stdlib.h>
#include <string.h>

#include "ingest/html/scan.h"

#define GUESSED_REGIONS (WP_REGION_BIT(WP_REGION_NAMED) | WP_REGION_BIT(WP_REGION_BODY))
#define IS_AMONG(word, sorted) (bsearch(word, sorted, G_N_ELEMENTS(sorted), sizeof(char *), compare) != NULL)

static int compare(const void *word, const void *entry) {
    return strcmp(word, *(const char *const *)entry);
}

gboolean wp_element_breaks_words(const char *tag) {
    static const char *const within_words[] = {
        "a",    "abbr",   "acronym", "b",   "bdi",  "bdo",   "big",  "cite", "code", "data", "del",  "dfn",
        "em",   "font",   "i",       "ins", "kbd",  "mark",  "nobr", "q",    "ruby", "s",    "samp", "small",
        "span", "strike", "strong",  "sub", "time", "tspan", "tt",   "u",    "var",  "wbr"};
    return !IS_AMONG(tag, within_words);
}

/* Calls `test` on each word of an id or class, in lower case and without "-" and "_". */
static gboolean any_name(const char *names, gboolean (*test)(const char *name)) {
    while (names && *names) {
        char name[24];
        gsize length = 0;
        for (; *names && !g_ascii_isspace(*names); names++)
            if (*names != '-' && *names != '_' && length < sizeof name - 1)
                name[length++] = g_ascii_tolower(*names);
        name[length] = '\0';
        if (length > 0 && test(name))
            return TRUE;
        names += *names != '\0';
    }
    return FALSE;
}

/* Whole names only: "has-sidebar" is what wraps the content. */
static gboolean names_furniture(const char *name) {
    static const char *const names[] = {
        "banner",  "breadcrumb", "breadcrumbs", "cookiebanner", "docnav",    "footer",
        "header",  "leftnav",    "mainmenu",    "mainnav",      "masthead",  "menu",
        "menubar", "nav",        "navbar",      "navfooter",    "navheader", "navigation",
        "navmenu", "pagefooter", "pagination",  "searchmenu",   "sidebar",   "sidemenu",
        "sidenav", "sitefooter", "siteheader",  "sitenav",      "skiplink",  "sphinxsidebar",
        "submenu", "toc",        "topbar",      "topmenu",      "topnav"};
    return IS_AMONG(name, names);
}

static gboolean names_content(const char *name) {
    static const char *const names[] = {"content",     "dokuwikicontent", "main",
                                        "maincontent", "mwcontenttext",   "pagecontent"};
    return IS_AMONG(name, names);
}

/* What site generators put on permalink signs and on text that their own search leaves out. */
static gboolean names_unsearched(const char *name) {
    static const char *const names[] = {"hashlink", "headerlink", "mweditsection", "nosearch",
                                        "robotsnocontent"};
    return IS_AMONG(name, names);
}

static gboolean style_hides(const char *style) {
    const char *display = style ? strcasestr(style, "display") : NULL;
    if (!display)
        return FALSE;
    display += strlen("display");
    return g_ascii_strncasecmp(display + strspn(display, ": \t"), "none", 4) == 0;
}

static gboolean is_hidden(const char *tag, const char *const *attributes) {
    static const char *const tags[] = {"datalist", "desc", "iframe", "noembed",
                                       "noscript", "rp",   "rt",     "title"};
    const char *hidden = wp_html_attribute(attributes, "hidden");
    return IS_AMONG(tag, tags) || (hidden && !wp_html_has_word(hidden, "until-found")) ||
           style_hides(wp_html_attribute(attributes, "style"));
}

static gboolean is_never_content(const char *tag, const char *role, const char *classes) {
    static const char *const tags[] = {"button", "dialog", "nav", "search", "select"};
    static const char *const roles[] = {"banner",  "contentinfo", "dialog", "menu",
                                        "menubar", "navigation",  "search"};
    return IS_AMONG(tag, tags) || (role && IS_AMONG(role, roles)) || any_name(classes, names_unsearched);
}

/* Inside <main> or <article> these hold the heading, the author and the footnotes. */
static gboolean is_furniture(const char *tag, const char *role, const char *id, const char *classes) {
    static const char *const tags[] = {"aside", "footer", "header"};
    static const char *const boxes[] = {"a", "div", "form", "ol", "p", "section", "table", "td", "ul"};
    return IS_AMONG(tag, tags) || g_strcmp0(role, "complementary") == 0 ||
           (IS_AMONG(tag, boxes) && (any_name(id, names_furniture) || any_name(classes, names_furniture)));
}

static gboolean is_chosen(const char *chosen, const char *tag, const char *id, const char *classes) {
    if (*chosen == '#')
        return g_strcmp0(id, chosen + 1) == 0;
    return *chosen == '.' ? wp_html_has_word(classes, chosen + 1) : g_ascii_strcasecmp(tag, chosen) == 0;
}

WpRegions wp_regions_enter(WpRegions outer, const char *tag, const char *const *attributes,
                           const char *chosen) {
    const char *id = wp_html_attribute(attributes, "id");
    const char *classes = wp_html_attribute(attributes, "class");
    const char *role = wp_html_attribute(attributes, "role");
    /* A body that starts hidden is shown by a script. */
    gboolean is_root = g_str_equal(tag, "html") || g_str_equal(tag, "body");
    if (!outer || (!is_root && is_hidden(tag, attributes)))
        return 0;

    WpRegions inner = outer;
    if (is_never_content(tag, role, classes))
        inner &= WP_REGION_BIT(WP_REGION_VISIBLE);
    else if (is_furniture(tag, role, id, classes))
        inner &= ~GUESSED_REGIONS;

    if (is_chosen(chosen, tag, id, classes))
        inner |= WP_REGION_BIT(WP_REGION_CHOSEN);
    if (g_str_equal(tag, "main") || g_strcmp0(role, "main") == 0)
        inner |= WP_REGION_BIT(WP_REGION_MAIN);
    if (g_str_equal(tag, "article") && (inner & WP_REGION_BIT(WP_REGION_BODY)))
        inner |= WP_REGION_BIT(WP_REGION_ARTICLE);
    if (any_name(id, names_content))
        inner |= WP_REGION_BIT(WP_REGION_NAMED);
    return inner;
}

WpRegion wp_regions_choose(const gsize sizes[WP_REGION_COUNT]) {
    for (WpRegion region = 0; region < WP_REGION_VISIBLE; region++) {
        /* An article may be a teaser or a comment, and id=main a section about main(). */
        gboolean doubtful = region == WP_REGION_ARTICLE || region == WP_REGION_NAMED;
        if (sizes[region] > (doubtful ? sizes[WP_REGION_BODY] / 2 : 0))
            return region;
    }
    return WP_REGION_VISIBLE;
}
