#include "cli/settings/changes.h"

#include <string.h>

#include "cli/settings/keys.h"

static gboolean are_same_ports(const GArray *one, const GArray *other) {
    return one->len == other->len &&
           (one->len == 0 || memcmp(one->data, other->data, one->len * sizeof(guint)) == 0);
}

static gboolean is_same(const WpKey *key, const WpSettings *old, const WpSettings *fresh) {
    const void *one = (const char *)old + key->offset;
    const void *other = (const char *)fresh + key->offset;
    switch (key->form.kind) {
    case WP_VALUE_TEXT:
        return g_str_equal(*(char *const *)one, *(char *const *)other);
    case WP_VALUE_LIST:
    case WP_VALUE_PATHS:
    case WP_VALUE_HOSTS:
        return g_strv_equal(*(const char **const *)one, *(const char **const *)other);
    case WP_VALUE_NETWORKS:
        return wp_networks_are_same(*(WpNetworks *const *)one, *(WpNetworks *const *)other);
    case WP_VALUE_PORTS:
        return are_same_ports(*(GArray *const *)one, *(GArray *const *)other);
    case WP_VALUE_REAL:
        return *(const double *)one == *(const double *)other;
    default:
        return *(const guint *)one == *(const guint *)other;
    }
}

char *wp_settings_changes(const WpSettings *old, const WpSettings *fresh) {
    GString *names = g_string_new("");
    for (const WpKey *key = wp_keys(); key->name; key++)
        if (!is_same(key, old, fresh))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", key->name);
    return g_string_free(names, FALSE);
}

gboolean wp_settings_revert(WpSettings *fresh, const WpSettings *old, const char *name) {
    const WpKey *key = wp_key_find(name, NULL);
    if (is_same(key, old, fresh))
        return FALSE;
    void *field = (char *)fresh + key->offset;
    const void *old_field = (const char *)old + key->offset;
    if (key->form.kind == WP_VALUE_TEXT)
        return wp_value_read(&key->form, *(char *const *)old_field, field, NULL);
    *(guint *)field = *(const guint *)old_field;
    return TRUE;
}
