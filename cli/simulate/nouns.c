#include <math.h>

#include "cli/simulate/experiment.h"
#include "cli/simulate/nouns/findings.h"
#include "cli/simulate/nouns/reading.h"
#include "cli/simulate/nouns/site.h"
#include "core/error.h"
#include "core/experiments/nouns/vocabulary.h"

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
static gboolean set_keys(WpSettings *settings, const Options *options, GError **error) {
    const char *const keys[][2] = {{"learn.transitivity", options->transitivity},
                                   {"learn.symmetry", options->symmetry},
                                   {"server.listen", options->listen},
                                   {"server.admin", options->admin}};
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][1] && !wp_settings_set(settings, keys[i][0], keys[i][1], error))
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

static GArray *stages_to_measure(const WpNounFindings *findings, guint clicks) {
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

typedef struct {
    const WpWatch *whole;
    guint done, arms;
} ArmProgress;

static void tell_progress(guint64 done, guint64 total, void *data) {
    const ArmProgress *progress = data;
    wp_watch_tell(progress->whole, progress->done * total + done, progress->arms * total);
}

static void run_arms(WpSimulation *trial, WpNounFindings *findings, const GArray *arms) {
    const WpSettings *settings = trial->call->settings;
    ArmProgress progress = {trial->watch, 0, arms->len};
    for (; progress.done < arms->len; progress.done++) {
        WpNounArm arm = g_array_index(arms, guint, progress.done);
        WpNounSettings its = wp_noun_arm_settings(arm, &settings->learn, &settings->rank);
        findings->outcomes[arm] =
            wp_noun_arm_run(&findings->plan, &its, &(WpWatch){tell_progress, &progress, NULL});
    }
    trial->result = wp_noun_findings_json(findings);
    wp_noun_findings_draw(findings, trial->figures);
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
    WpNounFindings findings = {.plan = *plan,
                               .bonuses = trial->call->settings->learn.bonuses,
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
    if (!set_keys(trial->call->settings, options, error))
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
    return options->serve ? wp_noun_site_serve(trial->call, &plan, options->head_start, error)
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
