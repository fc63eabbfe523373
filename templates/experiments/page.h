/* templates/experiments/page.h: an experiment's figures as one page that loads nothing. Values go in raw. */
#pragma once
#include <glib.h>
#include <jansson.h>

/* page.js has the type of `data`. */
GString *wp_render_experiment(const char *title, const char *summary, const json_t *data);
