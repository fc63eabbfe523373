/* Many sites on one origin in a real store. */
#include <glib/gstdio.h>

#include "store/pages.h"
#include "store/rows.h"
#include "store/sites.h"

#define SITES 100

typedef struct {
    char *folder, *file;
    WpStore *store;
    WpUrl homes[SITES];
    WpServedSite served[SITES];
    WpSiteId ids[SITES];
} World;

static void set_up(World *world, G_GNUC_UNUSED const void *data) {
    world->folder = g_dir_make_tmp("sites-XXXXXX", NULL);
    world->file = g_build_filename(world->folder, "test.db", NULL);
    world->store = wp_store_open(world->file, WP_STORE_CREATE, NULL);
    for (int i = 0; i < SITES; i++) {
        world->homes[i] =
            (WpUrl){g_strdup("https://example.org"), i ? g_strdup_printf("/%d/", i) : g_strdup("/"), NULL};
        world->served[i] = (WpServedSite){.home = &world->homes[i], .is_named = TRUE};
    }
}

static void tear_down(World *world, G_GNUC_UNUSED const void *data) {
    wp_store_close(world->store);
    for (int i = 0; i < SITES; i++)
        wp_url_clear(&world->homes[i]);
    g_unlink(world->file);
    g_rmdir(world->folder);
    g_free(world->file);
    g_free(world->folder);
}

static void serve(World *world, guint count) {
    g_assert_true(wp_store_serve_sites(world->store, world->served, count, world->ids, NULL));
}

static guint count_open_files(void) {
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(files))
        count++;
    return count;
}

static void test_a_hundred_are_held_by_one_file(World *world, G_GNUC_UNUSED const void *data) {
    serve(world, 1);
    guint files = count_open_files();
    serve(world, SITES);
    g_assert_cmpuint(count_open_files(), ==, files);
    g_autoptr(WpStore) other = wp_store_open(world->file, WP_STORE_EXISTING, NULL);
    for (int i = 0; i < SITES; i++) {
        g_assert_cmpuint(wp_rows_find_site(other, &world->homes[i]), ==, world->ids[i]);
        g_assert_true(wp_sql_is_held(other, world->ids[i], 0));
    }
    wp_sql_begin_writing(other); /* the same sites again need no write, so they do not wait for this */
    serve(world, SITES);
    g_assert_true(wp_sql_end(other, NULL));
    serve(world, 2);
    g_assert_false(wp_sql_is_held(other, world->ids[2], 0));
    g_assert_cmpuint(wp_rows_find_site(other, &world->homes[2]), ==, world->ids[0]);
}

static void test_a_link_makes_no_page_in_a_siblings_folder(World *world, G_GNUC_UNUSED const void *data) {
    serve(world, 2);
    g_autoptr(WpCopy) page = wp_copy_new("/", WP_COPY_PAGE);
    wp_copy_add_link(page, "/1/a", NULL, TRUE);
    wp_copy_add_link(page, "/1", NULL, TRUE);
    g_autoptr(WpCopy) redirect = wp_copy_new("/1", WP_COPY_MOVED);
    redirect->target = g_strdup("/1/");
    g_autoptr(WpCopy) stray = wp_copy_new("/1/b", WP_COPY_PAGE);
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    g_ptr_array_add(copies, page);
    g_ptr_array_add(copies, redirect);
    g_ptr_array_add(copies, stray);
    g_assert_true(wp_store_put_copies(world->store, world->ids[0], copies, NULL));
    g_assert_cmpint(wp_sql_run(world->store, "SELECT count(*) FROM page"), ==, 2);
    g_assert_cmpint(wp_sql_run(world->store, "SELECT pages FROM state"), ==, 2);
}

static void test_two_at_one_address_are_refused(World *world, G_GNUC_UNUSED const void *data) {
    world->served[1].home = &(WpUrl){"https://example.org", "/start.html", NULL};
    g_assert_false(wp_store_serve_sites(world->store, world->served, 2, world->ids, NULL));
    g_assert_cmpint(wp_sql_run(world->store, "SELECT count(*) FROM site"), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/sites/hundred", World, NULL, set_up, test_a_hundred_are_held_by_one_file, tear_down);
    g_test_add("/sites/links", World, NULL, set_up, test_a_link_makes_no_page_in_a_siblings_folder,
               tear_down);
    g_test_add("/sites/twice", World, NULL, set_up, test_two_at_one_address_are_refused, tear_down);
    return g_test_run();
}
