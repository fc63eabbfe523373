/* templates/template.h: markup with slots, parsed once and filled in many times.
 *   {{name}}               the slot's value, escaped
 *   {{&name}}              the value as it is: for markup that the renderer has escaped itself
 *   {{#name}}...{{/name}}  only if the value is not empty; {{^name}} only if it is
 *   {{@name}}...{{/name}}  once for each row of that list
 * Threads: a WpTemplate is read-only once made.
 * Errors:  templates are compiled in, so a malformed one aborts. */
#pragma once
#include <glib.h>

typedef struct WpTemplate WpTemplate;

typedef struct {
    const void *rows;
    guint count;
    void (*load_row)(const char **values, const void *rows, guint index);
} WpRows;

typedef struct {
    const char **values; /* by slot number; NULL is empty */
    const WpRows *lists; /* by slot number too, so lists take the first slots */
} WpFilling;

/* A slot's number is its position in slot_names, which ends with NULL. */
WpTemplate *wp_template_new(const char *source, const char *const *slot_names);
void wp_template_free(WpTemplate *template);
void wp_template_fill(const WpTemplate *template, GString *out, const WpFilling *filling);

static inline const char *wp_flag(gboolean is_set) {
    return is_set ? "yes" : NULL;
}

/* Appends text as printable ASCII that is safe in an element or a quoted attribute. Control characters
 * become spaces, and each invalid byte U+FFFD. */
void wp_append_escaped(GString *out, const char *text);
