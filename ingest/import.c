#include "ingest/import.h"

#include "core/error.h"
#include "ingest/import/formats.h"
#include "ingest/import/proofs.h"
#include "ingest/import/readers/lists.h"
#include "ingest/import/views.h"

static void skips_clear(void *skips) {
    g_free(((WpImportSkips *)skips)->first_file);
}

void wp_import_summary_clear(WpImportSummary *summary) {
    g_clear_pointer(&summary->skipped, g_array_unref);
    g_clear_pointer(&summary->remarks, g_ptr_array_unref);
}

/* Rotation leaves empty logs about, so one among others is no error. */
static gboolean read_files(WpImportJob *job, GError **error) {
    for (guint i = 0; i < job->file_count; i++) {
        if (!wp_read_file(job, i, error))
            return FALSE;
        if (job->files[i].lines == 0)
            wp_job_remark(job, "%s is empty.", job->files[i].name);
    }
    return job->summary->lines > 0 ||
           wp_fail(error, "%s holds nothing to import; name a file with lines in it",
                   job->file_count ? job->files[0].name : "the call");
}

static gboolean choose_site(WpImportJob *job, GError **error) {
    gboolean has_log = FALSE;
    for (guint i = 0; i < job->file_count; i++)
        has_log |= job->files[i].is_one_sites && job->files[i].views > 0;
    return wp_site_choice_settle(job->site, job->places, has_log, job->summary->remarks, error);
}

static gboolean store_all(WpImportJob *job, GError **error) {
    g_autoptr(WpImportRun) run = wp_import_run_begin(job->store, error);
    /* Lists come first, because a referrer counts only if it names a page that is known. */
    if (!run || !wp_store_lists(job, error) || !wp_store_proofs(job, error))
        return FALSE;
    g_autoptr(WpFollower) follower = NULL;
    if (job->plan->follow && !(follower = wp_follower_load(job->store, job->plan->follow, error)))
        return FALSE;
    return wp_store_views(job, run, follower, error) && wp_import_run_finish(job->store, run, error) &&
           (!follower || wp_follower_save(follower, 0, error));
}

gboolean wp_import(WpStore *store, const WpImportPlan *plan, WpImportSummary *summary, GError **error) {
    *summary = (WpImportSummary){.skipped = g_array_new(FALSE, FALSE, sizeof(WpImportSkips)),
                                 .remarks = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(summary->skipped, skips_clear);
    g_auto(WpImportJob) job = {0};
    wp_job_init(&job, store, plan, summary);
    if (!wp_check_format_name(plan->format, error) ||
        !(job.site = wp_site_choice_new(store, plan->site, plan->is_section, error)) ||
        !read_files(&job, error) || !choose_site(&job, error) || !store_all(&job, error))
        return FALSE;
    wp_job_sum_up(&job);
    return TRUE;
}
