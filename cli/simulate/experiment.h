/* cli/simulate/experiment.h: what an experiment gives to `simulate`, and what it gets.
 *
 * An experiment is one file here that defines a WpExperiment, and a line in cli/commands/simulate.c. Its
 * algorithm is in core/experiments/. The frame makes an option of each parameter, adds --seed, --json and
 * --html, refuses values out of range, and then calls `run`. That sets trial->result, which --json prints,
 * and describes its tables and charts in trial->figures (figures.h), which the terminal and the page show.
 *
 * Ownership: the frame frees the settings with their text fields, the result and the figures.
 * Errors:    `run` checks what no single range can, such as wp_within_limit, before it does any work. */
#pragma once
#include "cli/call.h"
#include "cli/simulate/figures.h"
#include "core/stop.h"
#include "core/values.h"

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

typedef struct {
    WpCall *call; /* read already */
    void *settings;
    const char *html; /* the file for its page, or NULL */
    guint seed;
    GRand *random;        /* seeded with it */
    const WpWatch *watch; /* draws the progress bar */
    json_t *result;       /* an object; "seed" and "options" are added. Left NULL, nothing is printed */
    WpFigures *figures;
} WpSimulation;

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

/* Reads the call's options, runs the experiment and writes what it found. */
gboolean wp_experiment_run(const WpExperiment *experiment, WpCall *call, GError **error);

/* Refuses options that are too much together. `product` names them, as in "--agents x --cycles". */
gboolean wp_within_limit(const char *product, double amount, double most, GError **error);
