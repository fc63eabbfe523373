/* ingest/html/content.h: gathers a page's visible text as it is scanned, and then keeps the main content with
 * its sections. */
#pragma once
#include "core/copy.h"
#include "ingest/html/regions.h"

typedef struct WpContent WpContent;

WpContent *wp_content_new(void);
void wp_content_free(WpContent *content);

/* A heading or defined term begins; gives its number, from 1. A term without an id goes by the one before it.
 */
guint wp_content_open_heading(WpContent *content, gboolean is_term);
/* An element has this id. `heading` is the number of the one that it is or lies in, or 0. With `is_landmark`,
 * a section begins here even if no heading follows. */
void wp_content_note_anchor(WpContent *content, const char *id, guint heading, gboolean is_landmark);
/* Returns how many bytes that added, or 0 for white space. */
gsize wp_content_add_text(WpContent *content, const char *text, gsize length, WpRegions regions,
                          guint heading);
void wp_content_break_word(WpContent *content);

/* The text in these regions. Its sections (WpSection) are appended. */
char *wp_content_keep(const WpContent *content, WpRegions main, GArray *sections);

/* Appends one space for any white space or control character, and nothing for a soft hyphen or a space
 * without width. */
void wp_append_tidy(GString *out, const char *text, gsize length);
void wp_break_word(GString *out);
/* Valid UTF-8 of at most so many characters, without space at its ends. */
char *wp_finish_label(const char *text, glong most_characters);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpContent, wp_content_free)
