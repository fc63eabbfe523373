#include "cli/fitting.h"

#include <stdio.h>

#include "cli/inquiry.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/error.h"

gboolean wp_vet_apply_and_reset(gboolean applies, gboolean resets, GError **error) {
    return !(applies && resets) || wp_refuse(error, "--reset undoes --apply; give one of them");
}

json_t *wp_ask_with_progress(const WpCall *call, WpApi api, const char *const *params, json_t *body,
                             gboolean writes, const char *label, GError **error) {
    json_auto_t *options = body;
    g_auto(WpInquiry) inquiry = {.owner.writes = writes};
    if (!wp_inquiry_open(&inquiry, call->settings, params, error))
        return NULL;
    g_auto(WpProgress) progress = {.label = label};
    inquiry.call.body = options;
    inquiry.call.watch = &(WpWatch){wp_progress_show, &progress, NULL};
    return api(&inquiry.call, error);
}

void wp_print_fit(const WpCall *call, json_t *answer, gboolean resets, const WpFitWording *wording) {
    if (call->wants_json)
        wp_print_json(json_incref(answer));
    else if (resets)
        puts(json_is_true(json_object_get(answer, "reset")) ? wording->was_reset : wording->nothing_to_reset);
    else
        wording->print_result(answer);
}

void wp_print_scores_heading(void) {
    printf("%-18s Clicks saved     Lists the next page   Lists a page further on\n", "");
}

void wp_print_scores(const char *label, const json_t *scores) {
    if (scores)
        printf("%-18s %6.3f           %5.1f%%                %5.1f%%\n", label,
               wp_number_in(scores, "clicks_saved"), 100 * wp_number_in(scores, "next"),
               100 * wp_number_in(scores, "shortcut"));
}

static double margin_of(const json_t *scores, const char *measure) {
    const json_t *interval = json_object_get(json_object_get(scores, "intervals"), measure);
    return json_number_value(json_array_get(interval, 1)) - wp_number_in(scores, measure);
}

void wp_print_gain(const json_t *gain) {
    printf("%-18s %+6.3f ± %-5.3f   %+5.1f ± %-4.1f          %+5.1f ± %.1f\n", "Change",
           wp_number_in(gain, "clicks_saved"), margin_of(gain, "clicks_saved"),
           100 * wp_number_in(gain, "next"), 100 * margin_of(gain, "next"),
           100 * wp_number_in(gain, "shortcut"), 100 * margin_of(gain, "shortcut"));
}
