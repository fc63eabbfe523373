/* lab/experiment.h: what an experiment gives to `simulate`, and what it gets. */
#pragma once
#include <jansson.h>

#include "core/progress.h"
#include "core/values.h"
#include "site/settings.h"

/* An experiment's findings for people, in the order in which they are added. The terminal shows notes and
 * tables; the page shows charts and grids too.
 * Ownership: everything is copied. A WpFigure belongs to its WpFigures. Text may be the user's, in any bytes:
 * it stays text. A `note` may be NULL. NaN shows as a gap. */

typedef json_t WpFigures; /* an array; templates/experiments/page.js has the types of its items */
typedef json_t WpFigure;

/* A paragraph. */
G_GNUC_PRINTF(2, 3) void wp_figures_note(WpFigures *figures, const char *format, ...);

/* `columns` ends with NULL. Cells are then added from left to right, row after row. */
WpFigure *wp_figures_table(WpFigures *figures, const char *title, const char *note,
                           const char *const *columns);
void wp_cell_text(WpFigure *table, const char *text);
void wp_cell_number(WpFigure *table, double number, int decimals);
void wp_cell_percent(WpFigure *table, double share);
/* A number that is written out already. */
void wp_cell_figure(WpFigure *table, const char *text);

typedef struct {
    const char *title, *note;
    const char *x_label, *y_label;
    gboolean is_x_logarithmic; /* it still has room for 0 */
} WpChart;

/* Lines are then added, and the points of each with rising x. Keep to some hundreds of points a line. */
WpFigure *wp_figures_chart(WpFigures *figures, const WpChart *chart);
void wp_chart_line(WpFigure *chart, const char *name);
void wp_chart_point(WpFigure *chart, double x, double y);
/* A whole line, whose x counts from 1. A long one is thinned. */
void wp_chart_series(WpFigure *chart, const char *name, const double *values, guint count);

/* Dots on a square of `side` cells, as a film. Frames are then added, and the dots of each. Grids next to
 * each other play together, and so have the same frames. Dots of one `group` share a colour; -1 is grey. */
WpFigure *wp_figures_grid(WpFigures *figures, const char *title, const char *note, guint side);
void wp_grid_frame(WpFigure *grid, const char *label);
void wp_grid_dot(WpFigure *grid, guint x, guint y, int group);

void wp_figures_print(const WpFigures *figures);

/* For results. Jansson's own give NULL for NaN and for invalid UTF-8; these give null and U+FFFD. */
json_t *wp_json_number(double number);
json_t *wp_json_text(const char *text);

/* The figures as one page that loads nothing. Values go in raw; page.js has the type of `data`. */
GString *wp_render_experiment(const char *title, const char *summary, const json_t *data);

/* An experiment is one file here that defines a WpExperiment, and a line in cli/commands/simulate.c. The
 * command makes an option of each parameter, adds --seed, --json and --html, refuses values out of range, and
 * then calls `run`. That sets trial->result, which --json prints, and describes its tables and charts in
 * trial->figures, which the terminal and the page show.
 *
 * Ownership: the command frees the settings with their text fields, the result and the figures.
 * Errors:    `run` checks what no single range can, such as wp_within_limit, before it does any work. */

typedef struct {
    const char *name;    /* of the option, without its dashes; NULL ends the list */
    gsize offset;        /* of its field in the settings; values.h has each kind's type */
    WpValueForm form;    /* a switch takes no value, and starts off */
    const char *usual;   /* the default, as it would be typed; NULL leaves the field zero, for `run` to set */
    const char *meaning; /* for --help, which adds the range and the default; ASCII */
} WpParameter;

/* Forms. A text is shown in --help as `placeholder`, such as "FILE". */
/* clang-format off */
#define WP_WHOLE(least, most) {WP_VALUE_COUNT, (least), (most), NULL}
#define WP_REAL(least, most) {WP_VALUE_REAL, (least), (most), NULL}
#define WP_ONE_OF(words) {WP_VALUE_CHOICE, 0, 0, (words)}
#define WP_TEXT(placeholder) {WP_VALUE_TEXT, 0, 0, (placeholder)}
#define WP_SWITCH {WP_VALUE_SWITCH, 0, 0, NULL}
/* clang-format on */

typedef struct WpSimulation WpSimulation;
typedef struct WpNounPlan WpNounPlan;

struct WpSimulation {
    WpSettings *site; /* as the keys were read */
    gboolean (*set_key)(WpSettings *site, const char *key, const char *value, GError **error);
    /* Puts the noun web behind the real proxy, after `head_start` simulated clicks, until a signal. */
    gboolean (*serve_nouns)(const WpSimulation *trial, const WpNounPlan *plan, guint head_start,
                            GError **error);
    void *call; /* the command's own */
    void *settings;
    const char *html; /* the file for its page, or NULL */
    guint seed;
    GRand *random;        /* seeded with it */
    const WpWatch *watch; /* draws the progress bar */
    json_t *result;       /* an object; "seed" and "options" are added. Left NULL, nothing is printed */
    WpFigures *figures;
};

typedef struct {
    const char *name;
    const char *title;   /* of its page */
    const char *summary; /* one line */
    const char *details; /* ends --help; or NULL */
    const WpParameter *parameters;
    gsize settings_size;
    gboolean (*run)(WpSimulation *trial, GError **error);
} WpExperiment;

extern const WpExperiment wp_nouns_experiment, wp_maze_experiment, wp_ants_experiment,
    wp_specialists_experiment, wp_coalitions_experiment;

/* Refuses options that are too much together. `product` names them, as in "--agents x --cycles". */
gboolean wp_within_limit(const char *product, double amount, double most, GError **error);
