#include <stdio.h>

#include "cli/call.h"
#include "cli/output.h"
#include "cli/owner.h"
#include "core/error.h"

static void print_result(const json_t *answer) {
    const json_t *visits = json_object_get(answer, "visits");
    printf("Learned from %.0f visits, tuned on the next %.0f, and tested on %.0f later ones.\n\n%-18s "
           "Present    Tuned\n",
           wp_number_in(visits, "learn"), wp_number_in(visits, "tune"), wp_number_in(visits, "test"),
           "Weight");
    gsize index;
    const json_t *row;
    json_array_foreach(json_object_get(answer, "weights"), index, row) {
        printf("%-18s %7g  %7g   %s\n", wp_text_in(row, "name"), wp_number_in(row, "present"),
               wp_number_in(row, "tuned"), wp_text_in(row, "meaning"));
    }
    putchar('\n');
    wp_print_scores_heading();
    const json_t *baselines = json_object_get(answer, "baselines");
    wp_print_scores("Most popular", json_object_get(baselines, "popular"));
    wp_print_scores("Random search", json_object_get(baselines, "random_search"));
    wp_print_scores("Before", json_object_get(answer, "before"));
    wp_print_scores("After", json_object_get(answer, "after"));
    wp_print_gain(json_object_get(answer, "gain"));
    printf("\n± is the 95%% interval, visit by visit. Foreseeing visits is no proof that readers will take "
           "the links.\n%s\n",
           wp_text_in(answer, "summary"));
    if (json_is_true(json_object_get(answer, "applied")))
        puts("They are adopted, also by a running server. wornpath tune --reset undoes that.");
    else if (json_is_true(json_object_get(answer, "improved")))
        puts("Nothing was changed. wornpath tune --apply adopts them.");
}

static gboolean run(WpCall *call, GError **error) {
    gboolean applies = FALSE;
    gboolean resets = FALSE;
    gboolean tries_random = FALSE;
    gint64 seed = 1;
    const GOptionEntry options[] = {
        {"apply", 0, 0, G_OPTION_ARG_NONE, &applies,
         "Adopts the weights, if they do better on the latest visits", NULL},
        {"reset", 0, 0, G_OPTION_ARG_NONE, &resets, "Goes back to the usual weights", NULL},
        {"random-search", 0, 0, G_OPTION_ARG_NONE, &tries_random,
         "Also shows what as many random tries find; takes twice as long", NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &seed, "Where the swarm starts (default: 1)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    if (!wp_call_read(call, options, NULL, error))
        return FALSE;
    if (applies && resets)
        return wp_refuse(error, "--reset undoes --apply; give one of them");
    g_auto(WpOwner) owner = {.writes = applies || resets};
    if (!wp_owner_open_call(&owner, call->settings, (const char *[]){NULL}, error))
        return FALSE;
    json_auto_t *body =
        json_pack("{sb sb sI}", "apply", applies, "random_search", tries_random, "seed", (json_int_t)seed);
    json_auto_t *answer =
        wp_owner_run_job(&owner, resets ? wp_api_reset_tuning : wp_api_tune, body, "Tuning", error);
    if (!answer)
        return FALSE;
    if (call->wants_json)
        wp_print_json(json_incref(answer));
    else if (resets)
        puts(json_is_true(json_object_get(answer, "reset")) ? "The usual weights are back."
                                                            : "The site has the usual weights already.");
    else
        print_result(answer);
    return TRUE;
}

const WpCommand wp_tune_command = {
    .name = "tune",
    .arguments = "",
    .summary = "Fits the ranking's weights to this site's readers.",
    .details = "It learns from the first 60% of the stored visits, searches on the next 20%, and shows "
               "before and after\n"
               "on the last 20%. The store is changed only by --apply and --reset.\n",
    .run = run,
};
