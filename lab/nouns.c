/* `simulate nouns`: its findings, as JSON and as figures for people, and then its options. */
#include <math.h>

#include "core/error.h"
#include "lab/experiment.h"
#include "lab/noun_web.h"

typedef struct {
    WpNounPlan plan;
    WpBonuses bonuses;
    const GArray *table_stages, *word_stages; /* of guint; each is among the plan's */
    const GPtrArray *missing;                 /* of char *: the paper's words that the nouns lack */
    WpNounArm shown;                          /* whose ten and searches are given */
    WpNounOutcome outcomes[WP_NOUN_ARMS];     /* without stages for an arm that was not run */
} Findings;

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

static const WpNounStage *stage_of(const Findings *findings, WpNounArm arm, guint clicks) {
    guint index = 0;
    while (clicks_at(findings->plan.stages, index) != clicks)
        index++;
    return &findings->outcomes[arm].stages[index];
}

static const WpNounList *found_by(const Findings *findings, guint question, guint run) {
    return &findings->outcomes[findings->shown].found[question * findings->plan.runs + run];
}

/* The noun that most runs found first, and how many did; 0 if none found anything. */
static guint usual_first(const Findings *findings, guint question, guint *noun) {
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

static json_t *words_json(const Findings *findings, const guint *nouns, guint count) {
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

static json_t *arm_json(const Findings *findings, WpNounArm arm) {
    json_t *quality = json_object();
    json_t *deviation = json_object();
    json_t *as_shown = json_object();
    for (guint i = 0; i < findings->table_stages->len; i++) {
        guint clicks = clicks_at(findings->table_stages, i);
        const WpNounStage *stage = stage_of(findings, arm, clicks);
        set_at(quality, clicks, wp_json_number(stage->quality.mean));
        set_at(deviation, clicks, wp_json_number(wp_sample_deviation(&stage->quality)));
        set_at(as_shown, clicks, wp_json_number(stage->as_shown.mean));
    }
    return json_pack("{so so so so}", "quality", quality, "deviation", deviation, "as_shown", as_shown,
                     "recall", recall_json(findings->outcomes[arm].recall));
}

static json_t *searches_json(const Findings *findings) {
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

static json_t *findings_json(const Findings *findings) {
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

static void draw_quality(const Findings *findings, WpFigures *figures) {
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
            wp_cell_number(table, stage_of(findings, arm, clicks_at(stages, i))->quality.mean, 3);
        wp_cell_number(table, wp_sample_deviation(&all[findings->plan.stages->len - 1].quality), 3);
        wp_cell_number(table, all[findings->plan.stages->len - 1].as_shown.mean, 3);
        wp_chart_line(chart, LABELS[arm]);
        for (guint i = 0; i < findings->plan.stages->len; i++)
            wp_chart_point(chart, clicks_at(findings->plan.stages, i), all[i].quality.mean);
    }
}

static const char *shown_label(const Findings *findings) {
    static const char *const plain[] = {"frequency alone", "frequency and transitivity",
                                        "the three plain rules"};
    return findings->shown < G_N_ELEMENTS(plain) ? plain[findings->shown] : LABELS[findings->shown];
}

static void draw_ten(const Findings *findings, WpFigures *figures) {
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

static void add_words(const Findings *findings, WpFigure *table, const guint *nouns, guint count) {
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               wp_associations_word(findings->plan.nouns, nouns[i]));
    wp_cell_text(table, text->str);
}

static void draw_searches(const Findings *findings, WpFigures *figures) {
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

static void draw_recall(const Findings *findings, WpFigures *figures) {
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

static void draw_findings(const Findings *findings, WpFigures *figures) {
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

#define PAPERS_WORD "knowledge"
#define PAPERS_CLUES "control,society;building,work,paper"
#define MOST_CLICKS 1e7
#define MOST_STAGES 100
#define MOST_SEARCHES 100
#define MOST_START_LINKS 1e7
#define MOST_LISTS 1e8
/* The learning curves have so many further points, each this share of the next. */
#define CURVE_POINTS 12
#define CURVE_STEP 0.6

typedef struct {
    char *associations, *stages, *arms, *transitivity, *symmetry, *word, *word_stages, *clues, *listen,
        *admin;
    WpNounHabits habits;
    guint runs, clicks, head_start;
    WpNounArm show;
    WpSearchMethod search;
    gboolean serve;
} Options;

#define AT(field) offsetof(Options, field)

static const WpParameter PARAMETERS[] = {
    {"associations", AT(associations), WP_TEXT("FILE"), NULL,
     "A table of from, to and strength (default: 150 nouns with generated strengths)"},
    {"runs", AT(runs), WP_WHOLE(1, 10000), "10", "Runs of each arm"},
    {"clicks", AT(clicks), WP_WHOLE(0, MOST_CLICKS), "20000", "Clicks in a run"},
    {"stages", AT(stages), WP_TEXT("N,..."), "0,200,800,2500,4000",
     "Clicks at which quality is given, besides the last"},
    {"arms", AT(arms), WP_TEXT("ARM,..."), "frequency,transitivity,symmetry,care,blend",
     "The arms to compare"},
    {"show", AT(show), WP_ONE_OF(WP_NOUN_ARM_NAMES), "symmetry",
     "The arm that gives the top ten, the searches and JSON's first quality"},
    {"transitivity", AT(transitivity), WP_TEXT("X"), NULL, "That rule's bonus (default: learn.transitivity)"},
    {"symmetry", AT(symmetry), WP_TEXT("X"), NULL, "That rule's bonus (default: learn.symmetry)"},
    {"start-links", AT(habits.start_links), WP_WHOLE(1, WP_MOST_NOUNS), "200",
     "Random links of a page, if there are so many other nouns"},
    {"start-weight", AT(habits.start_weight), WP_REAL(1e-6, 1000), "0.1", "The most that such a link weighs"},
    {"walk", AT(habits.walk), WP_WHOLE(1, MOST_CLICKS), "10", "Clicks of one reader"},
    {"curiosity", AT(habits.curiosity), WP_REAL(1e-6, 1000), "0.01",
     "A link is picked in proportion to (strength + curiosity) ^ choosiness"},
    {"choosiness", AT(habits.choosiness), WP_REAL(0, 1000), "2", "0 picks blindly"},
    {"word", AT(word), WP_TEXT("NOUN"), NULL,
     "Whose top ten is given (default: " PAPERS_WORD ", or else the first noun)"},
    {"word-stages", AT(word_stages), WP_TEXT("N,..."), "0,200,800,4000", "Clicks at which it is given"},
    {"clues", AT(clues), WP_TEXT("NOUN,...;..."), NULL,
     "Clue words to search from (default: " PAPERS_CLUES ")"},
    {"search", AT(search), WP_ONE_OF("spread|agent"), "spread", "The search's method"},
    {"serve", AT(serve), WP_SWITCH, NULL, "Lets people click through the web in a browser"},
    {"head-start", AT(head_start), WP_WHOLE(0, MOST_CLICKS), "0",
     "With --serve: clicks that simulated readers make first"},
    {"listen", AT(listen), WP_TEXT("ADDRESS:PORT"), NULL,
     "With --serve: where people connect (default: 127.0.0.1:8080)"},
    {"admin", AT(admin), WP_TEXT("ADDRESS:PORT"), NULL,
     "With --serve: the admin address (default: 127.0.0.1:8081)"},
    {0},
};

/* The options that stand for keys. */
static gboolean set_keys(const WpSimulation *trial, const Options *options, GError **error) {
    const char *const keys[][2] = {{"learn.transitivity", options->transitivity},
                                   {"learn.symmetry", options->symmetry},
                                   {"server.listen", options->listen},
                                   {"server.admin", options->admin}};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][1] && !trial->set_key(trial->site, keys[i][0], keys[i][1], error))
            return FALSE;
    return TRUE;
}

static void add_stage(GArray *stages, guint clicks) {
    guint place = 0;
    while (place < stages->len && g_array_index(stages, guint, place) < clicks)
        place++;
    if (place == stages->len || g_array_index(stages, guint, place) != clicks)
        g_array_insert_val(stages, place, clicks);
}

/* Whole numbers or choices between commas, rising and each once. Those past `last` become it. */
static GArray *read_list(const char *option, const char *text, WpValueForm form, guint last, GError **error) {
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(guint));
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    gboolean ok = g_strv_length(items) <= MOST_STAGES || wp_refuse(error, "name at most %d", MOST_STAGES);
    for (char **item = items; ok && *item; item++) {
        guint value = 0;
        ok = wp_value_read(&form, g_strstrip(*item), &value, error);
        add_stage(list, MIN(value, last));
    }
    if (!ok)
        g_prefix_error(error, "%s: ", option);
    return ok ? g_steal_pointer(&list) : NULL;
}

static GArray *stages_to_measure(const Findings *findings, guint clicks) {
    GArray *stages = g_array_copy((GArray *)findings->table_stages);
    for (guint i = 0; i < findings->word_stages->len; i++)
        add_stage(stages, g_array_index(findings->word_stages, guint, i));
    for (int i = 1; i <= CURVE_POINTS; i++)
        add_stage(stages, (guint)(clicks * pow(CURVE_STEP, i)));
    return stages;
}

/* The paper's words may be missing; the user's may not. */
static gboolean read_words(const Options *options, WpNounPlan *plan, GArray *searches, GPtrArray *missing,
                           GError **error) {
    if (!wp_associations_find(plan->nouns, options->word ? options->word : PAPERS_WORD, &plan->word)) {
        if (options->word)
            return wp_refuse(error, "--word: \"%s\" is not among the nouns; take another", options->word);
        g_ptr_array_add(missing, g_strdup(PAPERS_WORD));
    }
    g_auto(GStrv) sets = g_strsplit(options->clues ? options->clues : PAPERS_CLUES, ";", -1);
    if (g_strv_length(sets) > MOST_SEARCHES)
        return wp_refuse(error, "--clues: name at most %d searches", MOST_SEARCHES);
    for (char **set = sets; *set; set++) {
        WpNounClues clues;
        if (!wp_noun_clues_read(plan->nouns, *set, &clues, options->clues ? NULL : missing, error)) {
            g_prefix_error(error, "--clues: ");
            return FALSE;
        }
        if (clues.count)
            g_array_append_val(searches, clues);
    }
    return TRUE;
}

static void run_arms(WpSimulation *trial, Findings *findings, const GArray *arms) {
    WpStage stage = {.whole = trial->watch};
    for (guint i = 0; i < arms->len; i++) {
        WpNounArm arm = g_array_index(arms, guint, i);
        WpNounSettings its = wp_noun_arm_settings(arm, &trial->site->learn, &trial->site->rank);
        findings->outcomes[arm] =
            wp_noun_arm_run(&findings->plan, &its, wp_stage_until(&stage, 100 * (i + 1) / arms->len));
    }
    trial->result = findings_json(findings);
    draw_findings(findings, trial->figures);
    for (WpNounArm arm = 0; arm < WP_NOUN_ARMS; arm++)
        wp_noun_outcome_clear(&findings->outcomes[arm]);
}

static gboolean simulate(WpSimulation *trial, const WpNounPlan *plan, GError **error) {
    const Options *options = trial->settings;
    const WpValueForm clicks = WP_WHOLE(0, MOST_CLICKS);
    const WpValueForm arm = WP_ONE_OF(WP_NOUN_ARM_NAMES);
    g_autoptr(GArray) arms = read_list("--arms", options->arms, arm, WP_NOUN_ARMS, error);
    g_autoptr(GArray) table_stages =
        arms ? read_list("--stages", options->stages, clicks, options->clicks, error) : NULL;
    g_autoptr(GArray) word_stages =
        table_stages ? read_list("--word-stages", options->word_stages, clicks, options->clicks, error)
                     : NULL;
    g_autoptr(GArray) searches = g_array_new(FALSE, FALSE, sizeof(WpNounClues));
    g_autoptr(GPtrArray) missing = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    Findings findings = {.plan = *plan,
                         .bonuses = trial->site->learn.bonuses,
                         .table_stages = table_stages,
                         .word_stages = word_stages,
                         .missing = missing,
                         .shown = options->show};
    if (!word_stages || !read_words(options, &findings.plan, searches, missing, error))
        return FALSE;
    add_stage(arms, options->show);
    add_stage(table_stages, options->clicks);
    g_autoptr(GArray) stages = stages_to_measure(&findings, options->clicks);
    findings.plan.stages = stages;
    findings.plan.clues = searches;
    double lists_a_run = options->clicks + 2.0 * stages->len * wp_associations_count(plan->nouns);
    if (!wp_within_limit("--arms x --runs x (--clicks + 2 x stages x nouns)",
                         lists_a_run * options->runs * arms->len, MOST_LISTS, error))
        return FALSE;
    run_arms(trial, &findings, arms);
    if (!options->associations)
        wp_figures_note(trial->figures, "The strengths are generated from shared themes, and say nothing "
                                        "about people. --associations takes measured ones.");
    return TRUE;
}

static gboolean run(WpSimulation *trial, GError **error) {
    const Options *options = trial->settings;
    if (!options->serve && (options->head_start || options->listen || options->admin))
        return wp_refuse(error, "--head-start, --listen and --admin are for serving; add --serve");
    if (options->serve && trial->html)
        return wp_refuse(error, "--serve measures nothing for --html to plot; give one of them");
    if (!set_keys(trial, options, error))
        return FALSE;
    g_autoptr(WpAssociations) nouns = options->associations
                                          ? wp_associations_read(options->associations, error)
                                          : wp_associations_generate(trial->seed);
    if (!nouns)
        return FALSE;
    double count = wp_associations_count(nouns);
    if (!wp_within_limit("nouns x --start-links", count * MIN(options->habits.start_links, count - 1),
                         MOST_START_LINKS, error))
        return FALSE;
    const WpNounPlan plan = {.nouns = nouns,
                             .habits = options->habits,
                             .seed = trial->seed,
                             .runs = options->runs,
                             .search = options->search};
    return options->serve ? trial->serve_nouns(trial, &plan, options->head_start, error)
                          : simulate(trial, &plan, error);
}

const WpExperiment wp_nouns_experiment = {
    .name = "nouns",
    .title = "The noun web",
    .summary = "A web of nouns that learns its links from simulated readers.",
    .details = "Arms:\n"
               "  frequency, transitivity, symmetry  the paper's rules, each added to those before\n"
               "  discount  the three rules; a click counts less the higher its place\n"
               "  rotation  the three rules; the last place is lent to near misses\n"
               "  care      the three rules with both, as on a live site\n"
               "  blend     both, and a live site's default ranking\n\n"
               "No store is read or changed: --serve makes a temporary one.\n",
    .parameters = PARAMETERS,
    .settings_size = sizeof(Options),
    .run = run,
};
