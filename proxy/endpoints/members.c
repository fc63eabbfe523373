#include "proxy/endpoints/members.h"

#include "proxy/members_check.h"

#define CONTROL_LIFE_MS 60000

typedef struct {
    WpExchange *exchange;
    GPtrArray *params;
    WpEndpoint endpoint;
    WpTransfer *transfer; /* NULL once decided */
    struct curl_slist *fields;
} Check;

static void add_field(Check *check, const char *name, const char *value) {
    g_autofree char *line = value && *value ? g_strconcat(name, ": ", value, NULL) : NULL;
    if (line)
        check->fields = curl_slist_append(check->fields, line);
}

/* NTLM and Negotiate would sign in a pooled connection, and other readers with it. */
static const char *authorization_of(const WpRequest *request) {
    const char *value = wp_request_header(request, "Authorization");
    return wp_value_is(value, "NTLM") || wp_value_is(value, "Negotiate") ? NULL : value;
}

static void end_request(Check *check) {
    g_clear_pointer(&check->transfer, wp_transfer_free);
    g_clear_pointer(&check->fields, curl_slist_free_all);
}

static long take_status(Check *check) {
    long status = 0;
    curl_easy_getinfo(check->transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    end_request(check);
    return status;
}

static void ask_site(Check *check, gboolean as_reader, void (*on_done)(void *data, CURLcode result)) {
    const WpProxy *proxy = check->exchange->proxy;
    const WpRequest *request = &check->exchange->request;
    /* Some sites end a session that turns up in another browser. */
    add_field(check, "User-Agent", wp_request_header(request, "User-Agent"));
    add_field(check, "Accept-Language", wp_request_header(request, "Accept-Language"));
    add_field(check, "Cookie", as_reader ? wp_request_header(request, "Cookie") : NULL);
    add_field(check, "Authorization", as_reader ? authorization_of(request) : NULL);

    const WpMembersSite site = {
        .settings = proxy->settings, .origin = proxy->origin.origin, .site = proxy->site.origin};
    check->transfer = wp_transfer_new_unshared(check->exchange->shift->upstream);
    wp_members_check_aim(&site, check->transfer->easy, &check->fields);
    wp_transfer_start(check->transfer, on_done, check);
}

static void on_stranger_checked(void *data, G_GNUC_UNUSED CURLcode result) {
    Check *check = data;
    WpLoop *loop = check->exchange->loop;
    long status = take_status(check);
    check->exchange->is_member = wp_members_check_refuses(status);
    if (check->exchange->is_member)
        check->exchange->shift->check_is_sound_until = wp_poller_now(loop->events) + CONTROL_LIFE_MS;
    else
        wp_loop_complain(loop,
                         "members.check answers a stranger with status %ld, so nobody counts as a member; "
                         "name a path that refuses or redirects strangers",
                         status);
    wp_exchange_wake(check->exchange);
}

/* A check that lets anyone pass would show members' pages to anyone with a cookie, so it is tried as a
 * stranger too. */
static void on_reader_checked(void *data, G_GNUC_UNUSED CURLcode result) {
    Check *check = data;
    const WpLoop *loop = check->exchange->loop;
    long status = take_status(check);
    gboolean passed = wp_members_check_admits(status);
    if (passed && wp_poller_now(loop->events) >= check->exchange->shift->check_is_sound_until) {
        ask_site(check, FALSE, on_stranger_checked);
        return;
    }
    check->exchange->is_member = passed;
    wp_exchange_wake(check->exchange);
}

static void answer(WpExchange *exchange) {
    const Check *check = exchange->state;
    g_autoptr(GPtrArray) params = g_ptr_array_ref(check->params); /* the endpoint may replace this job */
    if (!check->transfer)
        check->endpoint(exchange, params);
}

static void check_free(void *state) {
    Check *check = state;
    end_request(check);
    g_ptr_array_unref(check->params);
    g_free(check);
}

void wp_members_check_then(WpExchange *exchange, GPtrArray *params, WpEndpoint endpoint) {
    static const WpJob job = {.answer = answer, .free = check_free};
    const WpRequest *request = &exchange->request;
    if (!*exchange->proxy->settings->members.check ||
        !(wp_request_header(request, "Cookie") || authorization_of(request))) {
        endpoint(exchange, params);
        return;
    }
    Check *check = g_new0(Check, 1);
    *check = (Check){.exchange = exchange, .params = g_ptr_array_ref(params), .endpoint = endpoint};
    wp_exchange_assign(exchange, &job, check);
    ask_site(check, TRUE, on_reader_checked);
}
