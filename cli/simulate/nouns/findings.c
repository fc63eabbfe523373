#include "cli/simulate/nouns/findings.h"

static const char *const LABELS[WP_NOUN_ARMS] = {
    [WP_NOUNS_FREQUENCY] = "frequency",
    [WP_NOUNS_TRANSITIVITY] = "+ transitivity",
    [WP_NOUNS_SYMMETRY] = "+ symmetry",
    [WP_NOUNS_DISCOUNT] = "three rules, discount",
    [WP_NOUNS_ROTATION] = "three rules, rotation",
    [WP_NOUNS_CARE] = "three rules with care",
    [WP_NOUNS_BLEND] = "blend with care",
};

static guint clicks_at(const GArray *stages, guint index) {
    return g_array_index(stages, guint, index);
}

static const WpNounStage *stage_of(const WpNounFindings *findings, WpNounArm arm, guint clicks) {
    guint index = 0;
    while (clicks_at(findings->plan.stages, index) != clicks)
        index++;
    return &findings->outcomes[arm].stages[index];
}

static const WpNounList *found_by(const WpNounFindings *findings, guint question, guint run) {
    return &findings->outcomes[findings->shown].found[question * findings->plan.runs + run];
}

/* The noun that most runs found first, and how many did; 0 if none found anything. */
static guint usual_first(const WpNounFindings *findings, guint question, guint *noun) {
    g_autofree guint *firsts = g_new0(guint, wp_associations_count(findings->plan.nouns));
    guint most = 0;
    for (guint run = 0; run < findings->plan.runs; run++) {
        const WpNounList *found = found_by(findings, question, run);
        if (found->count && ++firsts[found->nouns[0]] > most) {
            *noun = found->nouns[0];
            most++;
        }
    }
    return most;
}

static json_t *words_json(const WpNounFindings *findings, const guint *nouns, guint count) {
    json_t *words = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(words, json_string(wp_associations_word(findings->plan.nouns, nouns[i])));
    return words;
}

static void set_at(json_t *by_clicks, guint clicks, json_t *value) {
    g_autofree char *key = g_strdup_printf("%u", clicks);
    json_object_set_new(by_clicks, key, value);
}

static json_t *recall_json(WpNounRecall recall) {
    return json_pack("{so so}", "first", wp_json_number(recall.first), "in_ten",
                     wp_json_number(recall.in_ten));
}

static json_t *arm_json(const WpNounFindings *findings, WpNounArm arm) {
    json_t *quality = json_object();
    json_t *deviation = json_object();
    json_t *as_shown = json_object();
    for (guint i = 0; i < findings->table_stages->len; i++) {
        guint clicks = clicks_at(findings->table_stages, i);
        const WpNounStage *stage = stage_of(findings, arm, clicks);
        set_at(quality, clicks, wp_json_number(stage->quality));
        set_at(deviation, clicks, wp_json_number(stage->deviation));
        set_at(as_shown, clicks, wp_json_number(stage->as_shown));
    }
    return json_pack("{so so so so}", "quality", quality, "deviation", deviation, "as_shown", as_shown,
                     "recall", recall_json(findings->outcomes[arm].recall));
}

static json_t *searches_json(const WpNounFindings *findings) {
    json_t *searches = json_array();
    for (guint question = 0; question < findings->plan.clues->len; question++) {
        const WpNounClues *clues = &g_array_index(findings->plan.clues, WpNounClues, question);
        json_t *runs = json_array();
        for (guint run = 0; run < findings->plan.runs; run++) {
            const WpNounList *found = found_by(findings, question, run);
            json_array_append_new(runs, words_json(findings, found->nouns, found->count));
        }
        json_array_append_new(
            searches,
            json_pack("{so so}", "clues", words_json(findings, clues->nouns, clues->count), "found", runs));
    }
    return searches;
}

json_t *wp_noun_findings_json(const WpNounFindings *findings) {
    g_auto(GStrv) names = g_strsplit(WP_NOUN_ARM_NAMES, "|", -1);
    json_t *arms = json_object();
    for (WpNounArm arm = 0; arm < WP_NOUN_ARMS; arm++)
        if (findings->outcomes[arm].stages)
            json_object_set_new(arms, names[arm], arm_json(findings, arm));
    json_t *tens = json_object();
    for (guint i = 0; i < findings->word_stages->len; i++) {
        guint clicks = clicks_at(findings->word_stages, i);
        const WpNounList *ten = &stage_of(findings, findings->shown, clicks)->ten;
        set_at(tens, clicks, words_json(findings, ten->nouns, ten->count));
    }
    json_t *missing = json_array();
    for (guint i = 0; i < findings->missing->len; i++)
        json_array_append_new(missing, json_string(findings->missing->pdata[i]));
    const WpNounPlan *plan = &findings->plan;
    return json_pack("{sO so si s{sf sf} ss so so so}", "quality",
                     json_object_get(json_object_get(arms, names[findings->shown]), "quality"), "arms", arms,
                     "nouns", (int)wp_associations_count(plan->nouns), "bonuses", "transitivity",
                     findings->bonuses.of[WP_RULE_TRANSITIVITY], "symmetry",
                     findings->bonuses.of[WP_RULE_SYMMETRY], "word",
                     wp_associations_word(plan->nouns, plan->word), "top_ten", tens, "searches",
                     searches_json(findings), "missing", missing);
}

static GPtrArray *columns_for(const char *first, const GArray *stages) {
    GPtrArray *columns = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(columns, g_strdup(first));
    for (guint i = 0; i < stages->len; i++)
        g_ptr_array_add(columns, g_strdup_printf(i == 0 ? "%u clicks" : "%u", clicks_at(stages, i)));
    return columns;
}

static void draw_quality(const WpNounFindings *findings, WpFigures *figures) {
    const GArray *stages = findings->table_stages;
    g_autoptr(GPtrArray) columns = columns_for("Rules", stages);
    g_ptr_array_add(columns, g_strdup("SD"));
    g_ptr_array_add(columns, g_strdup("As shown"));
    WpFigure *table = wp_figures_table(figures, "Quality",
                                       "The strength of each page's ten best links, as a share of the ideal "
                                       "ten's. Care is a live site's guard "
                                       "against feedback: a click counts less the higher its place, and the "
                                       "last place rotates. The last two "
                                       "columns are for the last stage: the standard deviation among runs, "
                                       "and the quality with the link that "
                                       "is lent the last place instead of the tenth best.",
                                       (const char *const *)columns->pdata);
    WpFigure *chart = wp_figures_chart(
        figures, &(WpChart){.title = "Learning curves", .x_label = "Clicks", .y_label = "Quality"});
    for (WpNounArm arm = 0; arm < WP_NOUN_ARMS; arm++) {
        const WpNounStage *all = findings->outcomes[arm].stages;
        if (!all)
            continue;
        wp_cell_text(table, LABELS[arm]);
        for (guint i = 0; i < stages->len; i++)
            wp_cell_number(table, stage_of(findings, arm, clicks_at(stages, i))->quality, 3);
        wp_cell_number(table, all[findings->plan.stages->len - 1].deviation, 3);
        wp_cell_number(table, all[findings->plan.stages->len - 1].as_shown, 3);
        wp_chart_line(chart, LABELS[arm]);
        for (guint i = 0; i < findings->plan.stages->len; i++)
            wp_chart_point(chart, clicks_at(findings->plan.stages, i), all[i].quality);
    }
}

static const char *shown_label(const WpNounFindings *findings) {
    static const char *const plain[] = {"frequency alone", "frequency and transitivity",
                                        "the three plain rules"};
    return findings->shown < G_N_ELEMENTS(plain) ? plain[findings->shown] : LABELS[findings->shown];
}

static void draw_ten(const WpNounFindings *findings, WpFigures *figures) {
    const WpNounPlan *plan = &findings->plan;
    g_autofree char *title =
        g_strdup_printf("The top ten of \"%s\"", wp_associations_word(plan->nouns, plan->word));
    g_autofree char *note = g_strdup_printf("In the first run, under %s. A star marks one of the ideal ten.",
                                            shown_label(findings));
    g_autoptr(GPtrArray) columns = columns_for("Place", findings->word_stages);
    g_ptr_array_add(columns, g_strdup("Ideal"));
    WpFigure *table = wp_figures_table(figures, title, note, (const char *const *)columns->pdata);
    const GArray *ideal = wp_associations_of(plan->nouns, plan->word);
    for (guint place = 0; place < MIN(WP_LIST_LENGTH, wp_associations_count(plan->nouns) - 1); place++) {
        wp_cell_number(table, place + 1, 0);
        for (guint i = 0; i < findings->word_stages->len; i++) {
            const WpNounList *ten =
                &stage_of(findings, findings->shown, clicks_at(findings->word_stages, i))->ten;
            gboolean is_ideal = FALSE;
            for (guint j = 0; place < ten->count && j < MIN(ideal->len, WP_LIST_LENGTH); j++)
                is_ideal |= g_array_index(ideal, WpAssociate, j).to == ten->nouns[place];
            g_autofree char *cell =
                g_strconcat(place < ten->count ? wp_associations_word(plan->nouns, ten->nouns[place]) : "",
                            is_ideal ? " *" : "", NULL);
            wp_cell_text(table, cell);
        }
        wp_cell_text(table, place < ideal->len ? wp_associations_word(
                                                     plan->nouns, g_array_index(ideal, WpAssociate, place).to)
                                               : "");
    }
}

static void add_words(const WpNounFindings *findings, WpFigure *table, const guint *nouns, guint count) {
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               wp_associations_word(findings->plan.nouns, nouns[i]));
    wp_cell_text(table, text->str);
}

static void draw_searches(const WpNounFindings *findings, WpFigures *figures) {
    static const char *const columns[] = {"Clues", "Usually first", "In runs", "The first run's best", NULL};
    const guint best = 5;
    g_autofree char *note = g_strdup_printf("After the last click, under %s.", shown_label(findings));
    WpFigure *table = wp_figures_table(figures, "Search from clue words", note, columns);
    for (guint question = 0; question < findings->plan.clues->len; question++) {
        const WpNounClues *clues = &g_array_index(findings->plan.clues, WpNounClues, question);
        const WpNounList *found = found_by(findings, question, 0);
        guint first = 0;
        guint runs = usual_first(findings, question, &first);
        add_words(findings, table, clues->nouns, clues->count);
        add_words(findings, table, &first, runs > 0);
        wp_cell_number(table, runs, 0);
        add_words(findings, table, found->nouns, MIN(found->count, best));
    }
}

static void draw_recall(const WpNounFindings *findings, WpFigures *figures) {
    static const char *const columns[] = {"Rules", "First", "In the top ten", NULL};
    WpFigure *table = wp_figures_table(
        figures, "Finding a noun from its associates",
        "How often the search finds a noun from its two strongest associates, after the last click.",
        columns);
    for (WpNounArm arm = 0; arm < WP_NOUN_ARMS; arm++) {
        const WpNounOutcome *outcome = &findings->outcomes[arm];
        if (!outcome->stages)
            continue;
        wp_cell_text(table, LABELS[arm]);
        wp_cell_percent(table, outcome->recall.first);
        wp_cell_percent(table, outcome->recall.in_ten);
    }
}

void wp_noun_findings_draw(const WpNounFindings *findings, WpFigures *figures) {
    guint runs = findings->plan.runs;
    wp_figures_note(figures, "%u nouns, simulated readers, %u run%s.",
                    wp_associations_count(findings->plan.nouns), runs, runs == 1 ? "" : "s");
    if (findings->missing->len) {
        g_autofree char *missing = g_strjoinv(", ", (char **)findings->missing->pdata);
        wp_figures_note(figures,
                        "Of the paper's words, these nouns lack: %s. Name others with --word and --clues.",
                        missing);
    }
    draw_quality(findings, figures);
    draw_ten(findings, figures);
    if (findings->plan.clues->len)
        draw_searches(findings, figures);
    draw_recall(findings, figures);
}
