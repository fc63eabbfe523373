/* cli/simulate/figures.h: an experiment's findings for people, in the order in which they are added. The
 * terminal shows notes and tables; the page shows charts and grids too.
 * Ownership: everything is copied. A WpFigure belongs to its WpFigures.
 * Text may be the user's, in any bytes: it stays text. A `note` may be NULL. NaN shows as a gap. */
#pragma once
#include <glib.h>
#include <jansson.h>

typedef struct WpFigures WpFigures;
typedef json_t WpFigure;

WpFigures *wp_figures_new(void);
void wp_figures_free(WpFigures *figures);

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
/* Borrowed. templates/experiments/page.js has its types. */
json_t *wp_figures_json(const WpFigures *figures);

/* For results. Jansson's own give NULL for NaN and for bytes that are not UTF-8; these give null and U+FFFD.
 */
json_t *wp_json_number(double number);
json_t *wp_json_text(const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpFigures, wp_figures_free)
