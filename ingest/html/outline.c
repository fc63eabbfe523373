#include "ingest/html/outline.h"

#include <string.h>

#include "core/robots.h"
#include "core/version.h"
#include "ingest/html/regions.h"
#include "ingest/html/scan.h"

#define TITLE_MAX_CHARACTERS 200
#define PANEL_ID "wornpath"

/* What holds inside an open element. */
typedef struct {
    WpRegions regions;
    guint heading; /* which of the page's headings this is, from 1; or 0 */
    gboolean ignored, foreign, scripts_off, in_title, in_first_h1;
} Place;

/* A stretch of the page's visible text that lies in the same regions and heading. */
typedef struct {
    gsize start, end;
    WpRegions regions;
    guint heading;
} Run;

typedef struct {
    WpOutline *outline;
    const char *main_element;
    GArray *places, *runs, *link_regions;
    GString *visible, *title, *first_h1;
    guint headings;
    gboolean title_seen, content_seen;
    gsize sizes[WP_REGION_COUNT];
} Reader;

static Place *current_place(Reader *reader) {
    return &g_array_index(reader->places, Place, reader->places->len - 1);
}

static void break_word(GString *out) {
    if (out->len > 0 && !g_ascii_isspace(out->str[out->len - 1]))
        g_string_append_c(out, ' ');
}

/* One space for any white space or control character; nothing for a soft hyphen. */
static void append_folded(GString *out, const char *text, gsize length) {
    for (gsize i = 0; i < length; i++) {
        guchar byte = (guchar)text[i];
        guchar latin1 = byte == 0xC2 && i + 1 < length ? (guchar)text[i + 1] : 0xFF;
        gboolean is_space = byte <= ' ' || byte == 0x7F || latin1 <= 0xA0;
        if (is_space)
            break_word(out);
        else if (latin1 != 0xAD)
            g_string_append_c(out, text[i]);
        i += latin1 <= 0xA0 || latin1 == 0xAD;
    }
}

static void add_to_sizes(Reader *reader, WpRegions regions, gsize size) {
    for (WpRegion region = 0; region < WP_REGION_COUNT; region++)
        if (regions & WP_REGION_BIT(region))
            reader->sizes[region] += size;
}

static void on_text(void *data, const char *text, gsize length) {
    Reader *reader = data;
    const Place *place = current_place(reader);
    if (place->in_title)
        append_folded(reader->title, text, length);
    if (place->ignored || !place->regions)
        return;
    if (place->in_first_h1)
        append_folded(reader->first_h1, text, length);

    gsize start = reader->visible->len;
    append_folded(reader->visible, text, length);
    gsize end = reader->visible->len;
    if (end == start || (end == start + 1 && reader->visible->str[start] == ' '))
        return;
    reader->content_seen = TRUE;
    add_to_sizes(reader, place->regions, end - start);
    Run *last = reader->runs->len ? &g_array_index(reader->runs, Run, reader->runs->len - 1) : NULL;
    if (last && last->regions == place->regions && last->heading == place->heading) {
        last->end = end;
    } else {
        Run run = {.start = start, .end = end, .regions = place->regions, .heading = place->heading};
        g_array_append_val(reader->runs, run);
    }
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
    WpOutlineLink link = {.href = g_strdup(href)};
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

static void read_addresses(Reader *reader, const Place *place, const char *tag,
                           const char *const *attributes) {
    const char *href = wp_html_attribute(attributes, "href");
    const char *rel = wp_html_attribute(attributes, "rel");
    if (g_str_equal(tag, "a") || g_str_equal(tag, "area")) {
        if (!wp_html_has_word(rel, "nofollow") && !is_action(attributes))
            add_link(reader, href, place->regions);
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
    break_word(reader->visible);
    break_word(reader->first_h1);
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
        place.foreign |= g_str_equal(tag, "svg") || g_str_equal(tag, "math");
        place.scripts_off |= g_str_equal(tag, "noscript");
        if (g_str_equal(tag, "title") && !place.foreign && !reader->title_seen)
            place.in_title = reader->title_seen = TRUE;
        if (tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6' && !tag[2]) {
            place.heading = ++reader->headings;
            place.in_first_h1 = tag[1] == '1' && reader->first_h1->len == 0;
        }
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

static char *finish_text(GString *text) {
    g_autofree char *raw = g_strchomp(g_string_free(text, FALSE));
    return g_utf8_make_valid(raw, -1);
}

static void keep_main_content(Reader *reader) {
    WpRegions main = WP_REGION_BIT(wp_regions_choose(reader->sizes));
    GString *text = g_string_new(""), *headings = g_string_new("");
    const Run *previous = NULL;
    for (guint i = 0; i < reader->runs->len; i++) {
        const Run *run = &g_array_index(reader->runs, Run, i);
        if (!(run->regions & main))
            continue;
        const char *words = reader->visible->str + run->start;
        if (previous && previous->end != run->start) {
            break_word(text);
            break_word(headings);
        }
        append_folded(text, words, run->end - run->start);
        if (previous && run->heading && headings->len > 0 && previous->heading != run->heading) {
            g_string_truncate(headings, headings->len - g_ascii_isspace(headings->str[headings->len - 1]));
            g_string_append_c(headings, '\n');
        }
        if (run->heading)
            append_folded(headings, words, run->end - run->start);
        previous = run;
    }
    reader->outline->text = finish_text(text);
    reader->outline->headings = finish_text(headings);
    for (guint i = 0; i < reader->link_regions->len; i++)
        g_array_index(reader->outline->links, WpOutlineLink, i).in_main =
            (g_array_index(reader->link_regions, WpRegions, i) & main) != 0;
}

static char *choose_title(const Reader *reader) {
    char *title = g_utf8_make_valid(reader->title->len ? reader->title->str : reader->first_h1->str, -1);
    if (g_utf8_strlen(title, -1) > TITLE_MAX_CHARACTERS)
        *g_utf8_offset_to_pointer(title, TITLE_MAX_CHARACTERS) = '\0';
    return g_strchomp(title);
}

static void clear_link(void *link) {
    g_free(((WpOutlineLink *)link)->href);
}

WpOutline *wp_outline_read(const GString *html, const char *main_element) {
    WpOutline *outline = g_new0(WpOutline, 1);
    outline->links = g_array_new(FALSE, FALSE, sizeof(WpOutlineLink));
    g_array_set_clear_func(outline->links, clear_link);

    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
    g_autoptr(GArray) link_regions = g_array_new(FALSE, FALSE, sizeof(WpRegions));
    g_autoptr(GString) visible = g_string_new(""), title = g_string_new(""), first_h1 = g_string_new("");
    Reader reader = {.outline = outline,
                     .main_element = main_element ? main_element : "",
                     .places = places,
                     .runs = runs,
                     .link_regions = link_regions,
                     .visible = visible,
                     .title = title,
                     .first_h1 = first_h1};
    Place root = {.regions = WP_REGIONS_AT_ROOT};
    g_array_append_val(places, root);

    wp_html_scan(html->str, html->len, &(WpHtmlHandlers){on_open, on_close, on_text}, &reader);
    keep_main_content(&reader);
    outline->title = choose_title(&reader);
    return outline;
}

void wp_outline_free(WpOutline *outline) {
    if (!outline)
        return;
    g_free(outline->title);
    g_free(outline->headings);
    g_free(outline->text);
    g_array_unref(outline->links);
    g_free(outline->base);
    g_free(outline->canonical);
    g_free(outline->referrer_policy);
    g_free(outline->refresh);
    g_free(outline);
}
