#include "ingest/html/content.h"

#include <string.h>

#define HEADING_MAX_CHARACTERS 200
#define ANCHOR_MAX_BYTES 200
#define MOST_SECTIONS 10000

/* A stretch of the visible text that lies in the same regions and heading. */
typedef struct {
    gsize start, end;
    WpRegions regions;
    guint heading;
    const char *landmark; /* the id of one that stands just before it */
} Run;

typedef struct {
    const char *anchor; /* or NULL */
    gboolean is_term;
} Heading;

struct WpContent {
    GString *visible;
    GArray *runs;
    GArray *headings; /* by number */
    GStringChunk *anchors;
    const char *anchor, *landmark; /* the latest of each, if no text has followed */
};

WpContent *wp_content_new(void) {
    WpContent *content = g_new(WpContent, 1);
    *content = (WpContent){.visible = g_string_new(""),
                           .runs = g_array_new(FALSE, FALSE, sizeof(Run)),
                           .headings = g_array_new(FALSE, TRUE, sizeof(Heading)),
                           .anchors = g_string_chunk_new(1024)};
    g_array_set_size(content->headings, 1);
    return content;
}

void wp_content_free(WpContent *content) {
    g_string_free(content->visible, TRUE);
    g_array_unref(content->runs);
    g_array_unref(content->headings);
    g_string_chunk_free(content->anchors);
    g_free(content);
}

void wp_break_word(GString *out) {
    if (out->len > 0 && !g_ascii_isspace(out->str[out->len - 1]))
        g_string_append_c(out, ' ');
}

void wp_append_tidy(GString *out, const char *text, gsize length) {
    for (gsize i = 0; i < length; i++) {
        if (length - i >= 3 && (memcmp(text + i, "\u200B", 3) == 0 || memcmp(text + i, "\u2060", 3) == 0)) {
            i += 2;
            continue;
        }
        guchar byte = (guchar)text[i];
        guchar latin1 = byte == 0xC2 && i + 1 < length ? (guchar)text[i + 1] : 0xFF;
        gboolean is_space = byte <= ' ' || byte == 0x7F || latin1 <= 0xA0;
        if (is_space)
            wp_break_word(out);
        else if (latin1 != 0xAD)
            g_string_append_c(out, text[i]);
        i += latin1 <= 0xA0 || latin1 == 0xAD;
    }
}

char *wp_finish_label(const char *text, glong most_characters) {
    char *label = g_strchug(g_utf8_make_valid(text, -1));
    if (g_utf8_strlen(label, -1) > most_characters)
        *g_utf8_offset_to_pointer(label, most_characters) = '\0';
    return g_strchomp(label);
}

void wp_content_break_word(WpContent *content) {
    wp_break_word(content->visible);
}

guint wp_content_open_heading(WpContent *content, gboolean is_term) {
    Heading heading = {content->anchor, is_term};
    return g_array_append_val(content->headings, heading)->len - 1;
}

void wp_content_note_anchor(WpContent *content, const char *id, guint heading, gboolean is_landmark) {
    if (!id || !*id || strlen(id) > ANCHOR_MAX_BYTES || !g_utf8_validate(id, -1, NULL))
        return;
    content->anchor = g_string_chunk_insert(content->anchors, id);
    if (heading && (is_landmark || !g_array_index(content->headings, Heading, heading).anchor))
        g_array_index(content->headings, Heading, heading).anchor = content->anchor;
    else if (is_landmark)
        content->landmark = content->anchor;
}

gsize wp_content_add_text(WpContent *content, const char *text, gsize length, WpRegions regions,
                          guint heading) {
    gsize start = content->visible->len;
    wp_append_tidy(content->visible, text, length);
    gsize end = content->visible->len;
    if (end == start || (end == start + 1 && content->visible->str[start] == ' '))
        return 0;
    Run *last = content->runs->len ? &g_array_index(content->runs, Run, content->runs->len - 1) : NULL;
    if (last && last->regions == regions && last->heading == heading && !content->landmark) {
        last->end = end;
    } else {
        Run run = {start, end, regions, heading, content->landmark};
        g_array_append_val(content->runs, run);
    }
    content->anchor = content->landmark = NULL;
    return end - start;
}

static WpSection *last_section(GArray *sections) {
    return &g_array_index(sections, WpSection, sections->len - 1);
}

static void end_heading(GArray *sections, const GString *text) {
    if (sections->len > 0 && !last_section(sections)->heading)
        last_section(sections)->heading =
            wp_finish_label(text->str + last_section(sections)->start, HEADING_MAX_CHARACTERS);
}

static void begin_section(const WpContent *content, GArray *sections, const Run *run, gsize start) {
    WpSection section = {.start = start, .begins_with_heading = run->heading > 0};
    const Heading *heading = &g_array_index(content->headings, Heading, run->heading);
    section.anchor = g_strdup(run->heading ? heading->anchor : run->landmark);
    if (!section.anchor && heading->is_term && sections->len > 0)
        section.anchor = g_strdup(last_section(sections)->anchor);
    if (!run->heading)
        section.heading = g_strdup(sections->len ? last_section(sections)->heading : "");
    g_array_append_val(sections, section);
}

char *wp_content_keep(const WpContent *content, WpRegions main, GArray *sections) {
    GString *text = g_string_new("");
    const Run *previous = NULL;
    for (guint i = 0; i < content->runs->len; i++) {
        const Run *run = &g_array_index(content->runs, Run, i);
        if (!(run->regions & main))
            continue;
        if (previous && previous->end != run->start)
            wp_break_word(text);
        gboolean is_other_heading = !previous || previous->heading != run->heading;
        if (is_other_heading)
            end_heading(sections, text);
        /* An anchor in the middle of a word must not cut it in two. */
        gboolean is_between_words = text->len == 0 || text->str[text->len - 1] == ' ';
        if (!previous || (sections->len < MOST_SECTIONS &&
                          (run->heading ? is_other_heading : run->landmark && is_between_words)))
            begin_section(content, sections, run, text->len);
        g_autofree char *valid =
            g_utf8_make_valid(content->visible->str + run->start, (gssize)(run->end - run->start));
        wp_append_tidy(text, valid, strlen(valid));
        previous = run;
    }
    end_heading(sections, text);
    return g_strchomp(g_string_free(text, FALSE));
}
