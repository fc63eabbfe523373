#include "store/replicas/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "store/location.h"
#include "store/replicas/staging.h"

#define ENDING ".views"

/* What the paths of a store's files begin with. */
static char *prefix_for(const char *location) {
    if (!wp_location_is_url(location))
        return g_strconcat(location, ".waiting-", NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, location, -1);
    return g_strdup_printf("%s/wornpath/waiting-%.16s-", g_get_user_data_dir(), digest);
}

char *wp_handover_leave(const char *location, const GArray *actions, GError **error) {
    g_autofree char *prefix = prefix_for(location);
    g_autofree char *folder = g_path_get_dirname(prefix);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *path = g_strconcat(prefix, unique, ENDING, NULL);
    g_autoptr(GBytes) packed = wp_actions_pack((const WpAction *)(void *)actions->data, actions->len,
                                               g_get_real_time() - g_get_monotonic_time());
    g_mkdir_with_parents(folder, 0700); /* if that fails, so does the next */
    return g_file_set_contents_full(path, g_bytes_get_data(packed, NULL), (gssize)g_bytes_get_size(packed),
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error)
               ? g_steal_pointer(&path)
               : NULL;
}

/* Not another user's, nor one that another process is taking or has just taken. */
static gboolean claim(int file) {
    struct stat status;
    return flock(file, LOCK_EX | LOCK_NB) == 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid() && status.st_nlink > 0;
}

static gboolean stage(WpStore *store, const char *path, GError **error) {
    char *contents = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &contents, &size, error))
        return FALSE;
    g_autoptr(GBytes) packed = g_bytes_new_take(contents, size);
    g_autoptr(GArray) actions = wp_actions_new();
    wp_actions_unpack(packed, actions);
    wp_sql_begin_writing(store);
    wp_staging_put(store, (const WpAction *)(void *)actions->data, actions->len, 0);
    if (!wp_sql_end(store, error))
        return FALSE;
    g_message("%u views that waited in %s are stored", actions->len, path);
    return unlink(path) == 0 || wp_fail(error, "cannot delete %s: %s; delete it", path, g_strerror(errno));
}

gboolean wp_handover_take(WpStore *store, GError **error) {
    g_autofree char *prefix = prefix_for(store->location);
    g_autofree char *folder = g_path_get_dirname(prefix);
    g_autofree char *beginning = g_path_get_basename(prefix);
    /* A file that cannot be deleted would be staged again and again. */
    g_autoptr(GDir) names = access(folder, W_OK) == 0 ? g_dir_open(folder, 0, NULL) : NULL;
    gboolean ok = TRUE;
    for (const char *name; ok && names && (name = g_dir_read_name(names));) {
        if (!g_str_has_prefix(name, beginning) || !g_str_has_suffix(name, ENDING))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            continue;
        ok = !claim(file) || stage(store, path, error);
        close(file);
    }
    return ok;
}
