/* cli/commands/commands.h: the commands, one to a file. */
#pragma once
#include "cli/call.h"

extern const WpCommand wp_try_command, wp_serve_command, wp_crawl_command, wp_import_command,
    wp_suggest_command, wp_search_command, wp_report_command, wp_export_command, wp_check_command,
    wp_backup_command, wp_copy_command, wp_forget_command, wp_ca_command, wp_evaluate_command,
    wp_password_command, wp_tune_command, wp_whatif_command, wp_groups_command, wp_simulate_command,
    wp_vet_command, wp_move_command, wp_browse_command;
