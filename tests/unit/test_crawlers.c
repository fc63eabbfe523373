/* Several sites' crawlers and the inspector, against origins on loopback and a real store. */
#include <arpa/inet.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "ingest/crawler_pool.h"
#include "ingest/inspector.h"
#include "ingest/lanes.h"
#include "ingest/threads.h"
#include "store/db/sql.h"
#include "store/pages.h"
#include "store/sites.h"

#define MOST_SITES 41
#define HTML "200 OK\r\nContent-Type: text/html\r\n\r\n"
#define TEXT "200 OK\r\nContent-Type: text/plain\r\n\r\n"

/* It gives up well before a request to a hung origin would. */
#define AWAIT(condition)                                                                                     \
    for (int tries = 0; !(condition); g_usleep(10000))                                                       \
    g_assert_cmpint(tries++, <, 4000)

typedef struct {
    int listener;
    WpUrl home;
    const char *const *responses; /* path, response, path, ...; NULL for an origin that hangs */
    pthread_t thread;
    pthread_mutex_t lock;
    GString *requests; /* each path, and a space */
} Origin;

typedef struct {
    char *folder, *db;
    WpStore *store;
    Origin origins[MOST_SITES];
    WpCrawlPlan plans[MOST_SITES];
    guint count;
    WpCrawlers *crawlers;
} World;

static const WpCrawlSettings settings = {
    .rate = 100, .pages = 100, .depth = 5, .variants = 5, .refresh = 3600};
static const WpParseSettings parsing = {.main_element = "", .page_bytes = 65536, .links = 100};
static const char *const two_pages[] = {"/", HTML "<a href=/a>A</a>", "/a", HTML "A", NULL};

static void *serve(void *data) {
    Origin *origin = data;
    for (int client = 0; (client = accept(origin->listener, NULL, NULL)) >= 0; close(client)) {
        char request[4096] = "";
        if (read(client, request, sizeof request - 1) <= 4)
            continue;
        g_autofree char *path = g_strndup(request + 4, strcspn(request + 4, " "));
        pthread_mutex_lock(&origin->lock);
        if (!strstr(path, "wornpath-missing-")) /* a probe's name differs each time */
            g_string_append_printf(origin->requests, "%s ", path);
        pthread_mutex_unlock(&origin->lock);
        const char *const *row = origin->responses;
        while (*row && !g_str_equal(*row, path))
            row += 2;
        g_autofree char *response = g_strconcat("HTTP/1.0 ", *row ? row[1] : "404 Not Found\r\n\r\n", NULL);
        send(client, response, strlen(response), MSG_NOSIGNAL);
    }
    return NULL;
}

static gboolean has_had(Origin *origin, const char *requests) {
    pthread_mutex_lock(&origin->lock);
    gboolean is_same = g_str_equal(origin->requests->str, requests);
    pthread_mutex_unlock(&origin->lock);
    return is_same;
}

static WpCrawlPlan *add_site(World *world, const char *folder, const char *const *responses) {
    Origin *origin = &world->origins[world->count];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    *origin = (Origin){
        .listener = socket(AF_INET, SOCK_STREAM, 0), .responses = responses, .requests = g_string_new("")};
    g_assert_true(origin->listener >= 0 && bind(origin->listener, (struct sockaddr *)&address, size) == 0 &&
                  listen(origin->listener, 8) == 0 &&
                  getsockname(origin->listener, (struct sockaddr *)&address, &size) == 0);
    pthread_mutex_init(&origin->lock, NULL);
    if (responses)
        wp_thread_start(&origin->thread, "origin", serve, origin);
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%u%s", ntohs(address.sin_port), folder);
    g_assert_true(wp_url_parse(&origin->home, NULL, url));
    WpCrawlPlan *plan = &world->plans[world->count++];
    *plan = (WpCrawlPlan){.home = &origin->home, .settings = &settings, .reading = &parsing};
    g_assert_true(wp_store_declare_site(world->store, plan->home, WP_DECLARE_PLAIN, &plan->site, NULL));
    return plan;
}

static void start(World *world) {
    world->crawlers = wp_crawlers_start(world->plans, world->count, world->db, 10000, NULL);
}

static WpCrawlState state_of(World *world, guint index) {
    return wp_crawler_state(wp_crawlers_get(world->crawlers, index));
}

static guint count_crawler_threads(void) {
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    guint count = 0;
    for (const char *task = NULL; (task = g_dir_read_name(tasks));) {
        g_autofree char *file = g_strconcat("/proc/self/task/", task, "/comm", NULL);
        g_autofree char *name = NULL;
        count += g_file_get_contents(file, &name, NULL, NULL) && g_str_equal(name, "crawler\n");
    }
    return count;
}

static void expect_stored_paths(World *world, const char *expected) {
    g_autoptr(GString) paths = g_string_new("");
    WpRows *rows = wp_sql(world->store, "SELECT path FROM page ORDER BY path");
    while (wp_sql_row(world->store, rows))
        g_string_append_printf(paths, "%s ", wp_sql_get_text(rows, 0));
    g_assert_cmpstr(paths->str, ==, expected);
}

static void set_up(World *world, G_GNUC_UNUSED const void *data) {
    world->folder = g_dir_make_tmp("crawlers-XXXXXX", NULL);
    world->db = g_build_filename(world->folder, "test.db", NULL);
    world->store = wp_store_open(world->db, WP_STORE_CREATE, NULL);
}

static void tear_down(World *world, G_GNUC_UNUSED const void *data) {
    g_clear_pointer(&world->crawlers, wp_crawlers_free);
    for (Origin *origin = world->origins; origin < world->origins + world->count; origin++) {
        shutdown(origin->listener, SHUT_RDWR);
        if (origin->responses)
            pthread_join(origin->thread, NULL);
        close(origin->listener);
        wp_url_clear(&origin->home);
        g_string_free(origin->requests, TRUE);
    }
    wp_store_close(world->store);
    g_unlink(world->db);
    g_rmdir(world->folder);
    g_free(world->db);
    g_free(world->folder);
}

static void expect_warning_about(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                                 const char *message, void *home) {
    g_autofree char *expected =
        g_strdup_printf("the crawler of %s/ will try again: ", ((const WpUrl *)home)->origin);
    g_assert_true(g_str_has_prefix(message, expected));
}

static void test_a_hung_site_holds_up_no_other(World *world, G_GNUC_UNUSED const void *data) {
    add_site(world, "/", NULL);
    add_site(world, "/", two_pages);
    add_site(world, "/", two_pages);
    GLogLevelFlags fatal = g_log_set_always_fatal(G_LOG_FATAL_MASK);
    guint handler =
        g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_WARNING, expect_warning_about, &world->origins[0].home);
    start(world);
    AWAIT(state_of(world, 1).rounds == 1 && state_of(world, 2).rounds == 1);
    g_assert_cmpuint(state_of(world, 2).counts.pages, ==, 2);
    wp_crawler_recheck(wp_crawlers_get(world->crawlers, 1), "/a", TRUE);
    AWAIT(has_had(&world->origins[1], "/robots.txt / /sitemap.xml /a /a "));
    g_assert_cmpuint(state_of(world, 0).failures, ==, 0);
    g_assert_cmpuint(count_crawler_threads(), >, 1);

    shutdown(world->origins[0].listener, SHUT_RDWR);
    AWAIT(state_of(world, 0).failures > 0 && count_crawler_threads() == 1);
    g_clear_pointer(&world->crawlers, wp_crawlers_free);
    g_log_remove_handler(G_LOG_DOMAIN, handler);
    g_log_set_always_fatal(fatal);
}

static void test_sites_that_wait_hold_no_thread(World *world, G_GNUC_UNUSED const void *data) {
    static const char *const delaying[] = {"/robots.txt", TEXT "User-agent: *\nCrawl-delay: 300\n", NULL};
    static const char *const busy[] = {"/robots.txt", "503 Busy\r\nRetry-After: 60\r\n\r\n", NULL};
    while (world->count < MOST_SITES - 1)
        add_site(world, "/", world->count % 2 ? delaying : busy)->remote_origin = TRUE;
    add_site(world, "/", two_pages);
    start(world);
    AWAIT(state_of(world, MOST_SITES - 1).rounds == 1 && count_crawler_threads() == 1);
    for (guint i = 0; i < MOST_SITES - 1; i++)
        g_assert_true(has_had(&world->origins[i], "/robots.txt "));
}

static void test_a_postponed_call_repeats_no_request(World *world, G_GNUC_UNUSED const void *data) {
    static const char *const responses[] = {"/",
                                            HTML "<a href=/dir/index.html>D</a>",
                                            "/sitemap.xml",
                                            "301 Moved\r\nLocation: /map.txt\r\n\r\n",
                                            "/dir/index.html",
                                            HTML "D",
                                            NULL};
    add_site(world, "/", responses)->remote_origin = TRUE;
    start(world);
    AWAIT(state_of(world, 0).rounds == 1);
    g_assert_cmpuint(state_of(world, 0).counts.pages, ==, 2);
    g_assert_cmpstr(world->origins[0].requests->str, ==,
                    "/robots.txt / /sitemap.xml /map.txt /dir/ /dir/index.html ");
}

static WpCrawlRole crawl_for_all(G_GNUC_UNUSED void *data) {
    return WP_CRAWL_FOR_ALL;
}

static void test_a_replicas_recheck_reaches_its_own_site(World *world, G_GNUC_UNUSED const void *data) {
    add_site(world, "/", two_pages)->role = crawl_for_all;
    add_site(world, "/", two_pages)->role = crawl_for_all;
    start(world);
    AWAIT(state_of(world, 0).rounds == 1 && state_of(world, 1).rounds == 1);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, "/a");
    g_assert_true(wp_store_request_rechecks(world->store, world->plans[1].site, paths, NULL, NULL));
    AWAIT(has_had(&world->origins[1], "/robots.txt / /sitemap.xml /a /a "));
    g_assert_true(has_had(&world->origins[0], "/robots.txt / /sitemap.xml /a "));
}

static void test_a_site_keeps_to_its_own_part_of_a_host(World *world, G_GNUC_UNUSED const void *data) {
    static const char *const responses[] = {
        "/robots.txt",
        TEXT "Sitemap: /docs/api/sitemap.xml\n",
        "/sitemap.xml",
        TEXT "<urlset><url><loc>/docs/listed</loc></url><url><loc>/docs/api/listed</loc></url><url><loc>/"
             "listed</loc></url></urlset>",
        "/docs/",
        HTML "<link rel=canonical href=/home><a href=/up>.</a><a href=api/>.</a><a href=in>.</a><a "
             "href=out>.</a><a href=stub>.</a>",
        "/docs/in",
        "301 Moved\r\nLocation: /docs/api/moved\r\n\r\n",
        "/docs/out",
        "301 Moved\r\nLocation: /moved\r\n\r\n",
        "/docs/stub",
        HTML "<meta http-equiv=refresh content='0; url=/elsewhere'>",
        "/docs/listed",
        HTML "<link rel=canonical href=api/listed>",
        NULL};
    WpCrawlPlan *plan = add_site(world, "/docs/", responses);
    plan->foreign_folders = (const char *const[]){"/docs/api/", NULL};
    WpCrawlCounts counts = {0};
    g_assert_true(wp_crawl_once(plan, world->store, &counts, NULL, NULL));
    g_assert_cmpuint(counts.pages, ==, 2);
    g_assert_true(has_had(
        world->origins,
        "/robots.txt /docs/ /docs/sitemap.xml /sitemap.xml /docs/in /docs/out /docs/stub /docs/listed "));
    expect_stored_paths(world, "/docs/ /docs/in /docs/listed /docs/out /docs/stub ");
}

static gboolean offer(WpInspector *inspector, const char *url, GByteArray *body) {
    WpRelayed response = {.url = g_strdup(url),
                          .status = body ? 200 : 403,
                          .anonymous = TRUE,
                          .body = body ? g_byte_array_ref(body) : NULL};
    return wp_inspector_offer(inspector, g_memdup2(&response, sizeof response));
}

static guint flood(WpInspector *inspector, const char *url, GByteArray *body) {
    guint count = 0;
    while (offer(inspector, url, body))
        count++;
    return count;
}

static void test_a_flood_leaves_room_for_withdrawals(World *world, G_GNUC_UNUSED const void *data) {
    static const WpOwnerRules rules = {0};
    static const WpUrl homes[] = {
        {"https://a.test", "/", NULL}, {"https://a.test", "/docs/", NULL}, {"https://b.test", "/b/", NULL}};
    WpLiveMap *live = wp_live_map_new(&rules);
    WpInspectorPlan plans[G_N_ELEMENTS(homes)];
    for (guint i = 0; i < G_N_ELEMENTS(homes); i++)
        plans[i] = (WpInspectorPlan){.site = i + 1, .home = &homes[i], .live_map = live, .reading = &parsing};
    WpInspector *inspector = wp_inspector_start(plans, G_N_ELEMENTS(plans), world->store);
    guint size = WP_LANES_MOST_BODY_BYTES / 4;
    g_autoptr(GByteArray) body = g_byte_array_new_take(g_malloc0(size), size);

    pthread_rwlock_wrlock(&wp_live_map_sharing(live)->lock); /* so the inspector takes one at most */
    guint bodies = flood(inspector, "https://a.test/page", body);
    g_assert_true(bodies == 4 || bodies == 5);
    guint all = bodies + flood(inspector, "https://a.test/page", NULL);
    g_assert_true(all == WP_LANES_MOST_WAITING || all == WP_LANES_MOST_WAITING + 1);
    g_assert_true(offer(inspector, "https://a.test/docs/noindex", body));
    g_assert_true(offer(inspector, "https://a.test/docs/refused", NULL));
    g_assert_true(offer(inspector, "https://b.test/b/refused", NULL));
    g_assert_false(offer(inspector, "https://a.test/docs-old/refused", NULL));
    g_assert_false(offer(inspector, "https://b.test/outside", NULL));
    g_assert_false(offer(inspector, "https://c.test/b/", NULL));
    g_assert_false(wp_inspector_note_outsider(inspector, &(WpUrl){"https://c.test", "/", NULL}));
    pthread_rwlock_unlock(&wp_live_map_sharing(live)->lock);
    wp_inspector_stop(inspector);
    wp_live_map_free(live);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    wp_page_parser_init();
#define ADD(test) g_test_add("/crawlers/" #test, World, NULL, set_up, test_##test, tear_down)
    ADD(a_hung_site_holds_up_no_other);
    ADD(sites_that_wait_hold_no_thread);
    ADD(a_postponed_call_repeats_no_request);
    ADD(a_replicas_recheck_reaches_its_own_site);
    ADD(a_site_keeps_to_its_own_part_of_a_host);
    ADD(a_flood_leaves_room_for_withdrawals);
    return g_test_run();
}
