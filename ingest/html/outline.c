#include "ingest/html/outline.h"

#include <string.h>

#include "core/robots.h"
#include "core/version.h"
#include "ingest/html/content.h"
#include "ingest/html/scan.h"

#define TITLE_MAX_CHARACTERS 200
#define LINK_TEXT_MAX_BYTES 400
#define PANEL_ID "wornpath"

/* What holds inside an open element. */
typedef struct {
    WpRegions regions;
    guint heading; /* which of the page's headings this is, from 1; or 0 */
    guint link;    /* and which of its links */
    gboolean ignored, foreign, scripts_off, in_title, in_first_h1;
} Place;

typedef struct {
    WpOutline *outline;
    const char *main_element;
    GArray *places, *link_regions;
    WpContent *content;
    GString *title, *first_h1;
    gboolean title_seen, content_seen;
    gsize sizes[WP_REGION_COUNT];
} Reader;

static Place *current_place(Reader *reader) {
    return &g_array_index(reader->places, Place, reader->places->len - 1);
}

static void add_to_sizes(Reader *reader, WpRegions regions, gsize size) {
    for (WpRegion region = 0; region < WP_REGION_COUNT; region++)
        if (regions & WP_REGION_BIT(region))
            reader->sizes[region] += size;
}

static void add_link_text(Reader *reader, const Place *place, const char *text, gsize length) {
    GString *known =
        place->link ? g_array_index(reader->outline->links, WpOutlineLink, place->link - 1).text : NULL;
    if (known && known->len < LINK_TEXT_MAX_BYTES)
        wp_append_tidy(known, text, MIN(length, LINK_TEXT_MAX_BYTES));
}

static void on_text(void *data, const char *text, gsize length) {
    Reader *reader = data;
    const Place *place = current_place(reader);
    if (place->in_title)
        wp_append_tidy(reader->title, text, length);
    if (place->ignored || !place->regions)
        return;
    if (place->in_first_h1)
        wp_append_tidy(reader->first_h1, text, length);

    add_link_text(reader, place, text, length);
    gsize added = wp_content_add_text(reader->content, text, length, place->regions, place->heading);
    reader->content_seen |= added > 0;
    add_to_sizes(reader, place->regions, added);
}

/* Scripts turn these links into requests that change something. */
static gboolean is_action(const char *const *attributes) {
    static const char *const methods[] = {"data-method", "data-turbo-method", "up-method",
                                          "data-ajax-method"};
    static const char *const marks[] = {
        "download",           "hx-post",     "hx-put",        "hx-patch",       "hx-delete",
        "data-hx-post",       "data-hx-put", "data-hx-patch", "data-hx-delete", "data-confirm",
        "data-turbo-confirm", "hx-confirm"};
    for (gsize i = 0; i < G_N_ELEMENTS(methods); i++) {
        const char *method = wp_html_attribute(attributes, methods[i]);
        if (method && !wp_html_has_word(method, "get"))
            return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (wp_html_attribute(attributes, marks[i]))
            return TRUE;
    return FALSE;
}

static void add_link(Reader *reader, const char *href, WpRegions regions) {
    if (!href)
        return;
    WpOutlineLink link = {.href = g_strdup(href), .text = g_string_new("")};
    g_array_append_val(reader->outline->links, link);
    g_array_append_val(reader->link_regions, regions);
    add_to_sizes(reader, regions, 1); /* a gallery's main content has links but no text */
}

static void keep_first(char **field, const char *value) {
    if (!*field)
        *field = g_strdup(value);
}

static void read_meta(WpOutline *outline, const Place *place, const char *const *attributes) {
    const char *name = wp_html_attribute(attributes, "name");
    const char *content = wp_html_attribute(attributes, "content");
    if (wp_html_has_word(name, "robots") || wp_html_has_word(name, WP_AGENT_NAME)) {
        outline->noindex |= wp_robots_tag_has(content, "noindex");
        outline->nofollow |= wp_robots_tag_has(content, "nofollow");
    } else if (wp_html_has_word(name, "referrer") && content && *content) {
        g_free(outline->referrer_policy);
        outline->referrer_policy = g_strdup(content);
    } else if (wp_html_has_word(wp_html_attribute(attributes, "http-equiv"), "refresh") &&
               !place->scripts_off) {
        keep_first(&outline->refresh, content);
    }
}

static void read_addresses(Reader *reader, Place *place, const char *tag, const char *const *attributes) {
    const char *href = wp_html_attribute(attributes, "href");
    const char *rel = wp_html_attribute(attributes, "rel");
    if (g_str_equal(tag, "a") || g_str_equal(tag, "area")) {
        if (href && !wp_html_has_word(rel, "nofollow") && !is_action(attributes)) {
            add_link(reader, href, place->regions);
            place->link = reader->outline->links->len;
        }
    } else if (g_str_equal(tag, "img") && wp_html_attribute(attributes, "alt")) {
        const char *alt = wp_html_attribute(attributes, "alt");
        add_link_text(reader, place, alt, strlen(alt));
    } else if (g_str_equal(tag, "frame") || g_str_equal(tag, "iframe")) {
        add_link(reader, wp_html_attribute(attributes, "src"), 0);
    } else if (g_str_equal(tag, "base")) {
        keep_first(&reader->outline->base, href);
    } else if (g_str_equal(tag, "link") && wp_html_has_word(rel, "canonical") && !reader->content_seen) {
        /* One among the content may be a commenter's. */
        keep_first(&reader->outline->canonical, href);
    }
}

static gboolean is_ignored(const char *tag, const char *const *attributes) {
    return g_str_equal(tag, "script") || g_str_equal(tag, "style") || g_str_equal(tag, "template") ||
           g_str_equal(tag, "textarea") || g_strcmp0(wp_html_attribute(attributes, "id"), PANEL_ID) == 0;
}

static void break_at_edge(Reader *reader, const char *tag) {
    if (!wp_element_breaks_words(tag))
        return;
    wp_content_break_word(reader->content);
    wp_break_word(reader->first_h1);
    add_link_text(reader, current_place(reader), " ", 1);
}

static void read_language(WpOutline *outline, const char *const *attributes) {
    const char *code = wp_html_attribute(attributes, "lang");
    code = code ? code : wp_html_attribute(attributes, "xml:lang");
    gsize length = code ? strspn(code, G_CSET_a_2_z G_CSET_A_2_Z) : 0;
    for (gsize i = 0; length < sizeof outline->language && i < length; i++)
        outline->language[i] = g_ascii_tolower(code[i]);
}

/* A manual's defined terms, such as its functions and options, are as good as headings. */
static void read_structure(Reader *reader, Place *place, const char *tag, const char *const *attributes) {
    gboolean is_heading =
        (tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6' && !tag[2]) || g_str_equal(tag, "dt");
    if (is_heading) {
        place->heading = wp_content_open_heading(reader->content, *tag == 'd');
        place->in_first_h1 = tag[1] == '1' && reader->first_h1->len == 0;
    }
    if (!attributes || !place->regions)
        return;
    wp_content_note_anchor(reader->content, wp_html_attribute(attributes, "id"), place->heading, is_heading);
    if (g_str_equal(tag, "a") && !wp_html_attribute(attributes, "href"))
        wp_content_note_anchor(reader->content, wp_html_attribute(attributes, "name"), place->heading,
                               !place->heading);
    if (!*reader->outline->language && (g_str_equal(tag, "html") || g_str_equal(tag, "body")))
        read_language(reader->outline, attributes);
}

static void on_open(void *data, const char *tag, const char *const *attributes) {
    Reader *reader = data;
    Place place = *current_place(reader);
    place.ignored = place.ignored || is_ignored(tag, attributes);
    /* A title that is never closed ends at the first block. */
    place.in_title = place.in_title && !wp_element_breaks_words(tag);
    if (g_str_equal(tag, "meta") && !place.ignored)
        read_meta(reader->outline, &place, attributes);
    if (!place.ignored) {
        place.regions = wp_regions_enter(place.regions, tag, attributes, reader->main_element);
        /* Even empty, as in a page that a script fills, a main element shows that the menus are not the
         * content. */
        if (place.regions & ~current_place(reader)->regions & WP_REGION_BIT(WP_REGION_MAIN))
            add_to_sizes(reader, WP_REGION_BIT(WP_REGION_BODY), 1);
        place.foreign |= g_str_equal(tag, "svg") || g_str_equal(tag, "math");
        place.scripts_off |= g_str_equal(tag, "noscript");
        if (g_str_equal(tag, "title") && !place.foreign && !reader->title_seen)
            place.in_title = reader->title_seen = TRUE;
        read_structure(reader, &place, tag, attributes);
        if (attributes)
            read_addresses(reader, &place, tag, attributes);
        break_at_edge(reader, tag);
    }
    g_array_append_val(reader->places, place);
}

static void on_close(void *data, const char *tag) {
    Reader *reader = data;
    if (!current_place(reader)->ignored)
        break_at_edge(reader, tag);
    if (reader->places->len > 1)
        g_array_set_size(reader->places, reader->places->len - 1);
}

static void keep_main_content(Reader *reader) {
    WpRegions main = WP_REGION_BIT(wp_regions_choose(reader->sizes));
    reader->outline->text = wp_content_keep(reader->content, main, reader->outline->sections);
    for (guint i = 0; i < reader->link_regions->len; i++)
        g_array_index(reader->outline->links, WpOutlineLink, i).in_main =
            (g_array_index(reader->link_regions, WpRegions, i) & main) != 0;
}

static void clear_link(void *link) {
    g_free(((WpOutlineLink *)link)->href);
    g_string_free(((WpOutlineLink *)link)->text, TRUE);
}

WpOutline *wp_outline_read(const GString *html, const char *main_element) {
    WpOutline *outline = g_new0(WpOutline, 1);
    outline->links = g_array_new(FALSE, FALSE, sizeof(WpOutlineLink));
    g_array_set_clear_func(outline->links, clear_link);
    outline->sections = wp_sections_new();

    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(WpContent) content = wp_content_new();
    g_autoptr(GArray) link_regions = g_array_new(FALSE, FALSE, sizeof(WpRegions));
    g_autoptr(GString) title = g_string_new(""), first_h1 = g_string_new("");
    Reader reader = {.outline = outline,
                     .main_element = main_element ? main_element : "",
                     .places = places,
                     .content = content,
                     .link_regions = link_regions,

                     .title = title,
                     .first_h1 = first_h1};
    Place root = {.regions = WP_REGIONS_AT_ROOT};
    g_array_append_val(places, root);

    wp_html_scan(html->str, html->len, &(WpHtmlHandlers){on_open, on_close, on_text}, &reader);
    keep_main_content(&reader);
    outline->title = wp_finish_label(title->len ? title->str : first_h1->str, TITLE_MAX_CHARACTERS);
    return outline;
}

void wp_outline_free(WpOutline *outline) {
    if (!outline)
        return;
    g_free(outline->title);
    g_array_unref(outline->sections);
    g_free(outline->text);
    g_array_unref(outline->links);
    g_free(outline->base);
    g_free(outline->canonical);
    g_free(outline->referrer_policy);
    g_free(outline->refresh);
    g_free(outline);
}
