/* cli/call.h: one call of a command: its options, arguments and settings. */
#pragma once
#include "cli/config.h"

typedef struct WpCall WpCall;

typedef struct {
    const char *name;
    const char *arguments; /* as --help shows them */
    const char *summary;
    const char *details;
    guint least_arguments, most_arguments;
    gboolean (*run)(WpCall *call, GError **error);
} WpCommand;

struct WpCall {
    const WpCommand *command;
    int argc;
    char **argv;
    gboolean serves; /* then it is for all the sites at once */
    /* After wp_call_read. */
    WpSettings *all;
    WpSettings *settings; /* those, or the [site NAME] section that the call is for */
    char **arguments;
    gboolean wants_json;
    /* Where the settings come from, each on top of the last. */
    const char *const *own_defaults;
    char *config;             /* may be NULL */
    char **assignments;       /* may be NULL */
    GPtrArray *keyed_options; /* a key's name, then its value, and so on */
};

/* Each has a file in cli/commands/. */
extern const WpCommand wp_try_command, wp_serve_command, wp_crawl_command, wp_import_command,
    wp_suggest_command, wp_search_command, wp_report_command, wp_export_command, wp_check_command,
    wp_backup_command, wp_copy_command, wp_forget_command, wp_ca_command, wp_evaluate_command,
    wp_password_command, wp_tune_command, wp_whatif_command, wp_groups_command, wp_simulate_command,
    wp_vet_command, wp_move_command, wp_browse_command;

/* Reads the options of every command and `own_options` (or NULL). `own_defaults` are assignments
 * (NULL-terminated, or NULL) that come before the configuration file and --set, and outlive the call. */
gboolean wp_call_read(WpCall *call, const GOptionEntry *own_options, const char *const *own_defaults,
                      GError **error);
void wp_call_clear(WpCall *call);

/* Sets the key for which an option stands, unless `value` is NULL. */
gboolean wp_call_set_option(WpCall *call, const char *key, const char *value, GError **error);
/* New settings, from the file as it is now and the same options. */
WpSettings *wp_call_read_settings(const WpCall *call, GError **error);

/* Whether the arguments are just "-", for one question a line on standard input. */
gboolean wp_call_reads_lines(const WpCall *call);
/* Gives `answer` each line, less its ending, until one fails. */
gboolean wp_call_each_line(gboolean (*answer)(const char *line, void *data, GError **error), void *data,
                           GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpCall, wp_call_clear)
