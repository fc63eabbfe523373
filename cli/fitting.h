/* cli/fitting.h: what the commands tune and groups share. */
#pragma once
#include "admin/api/api.h"
#include "cli/call.h"

/* FALSE, with an error of usage, if both --apply and --reset are given. */
gboolean wp_vet_apply_and_reset(gboolean applies, gboolean resets, GError **error);

/* Puts the call to the store, with a progress bar. `params` are as for an inquiry. Takes the body. */
json_t *wp_ask_with_progress(const WpCall *call, WpApi api, const char *const *params, json_t *body,
                             gboolean writes, const char *label, GError **error);

/* How a command words its answers. */
typedef struct {
    void (*print_result)(const json_t *answer);
    const char *was_reset, *nothing_to_reset;
} WpFitWording;

/* As JSON, if the call wants that. */
void wp_print_fit(const WpCall *call, json_t *answer, gboolean resets, const WpFitWording *wording);

/* A table of wp_api_scores. A gain has its sign and its 95% margin. NULL prints no row. */
void wp_print_scores_heading(void);
void wp_print_scores(const char *label, const json_t *scores);
void wp_print_gain(const json_t *gain);

static inline double wp_number_in(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static inline const char *wp_text_in(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}
