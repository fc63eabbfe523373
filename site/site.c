#include "site/site.h"

#include "core/learn/search_page.h"
#include "core/learn/sources.h"
#include "core/map/language.h"
#include "core/rank/meant.h"
#include "core/robots.h"
#include "core/url.h"
#include "site/hosts.h"

#define NO_SUCH_SITE G_MAXUINT32

/* Addresses */

gboolean wp_site_ignores(const WpSite *site, const char *origin) {
    return site->settings->browsing.hosts && wp_hosts_ignores(site->settings->browsing.hosts, origin);
}

/* Another name under which this reader knows the site gives way to the stored one. */
static gboolean parse_address(const WpReader *reader, const char *text, WpUrl *url) {
    *url = (WpUrl){0};
    if (!text)
        return FALSE;
    const char *path = g_str_has_prefix(text, reader->origin) ? text + strlen(reader->origin) : text;
    if (!wp_url_take_plain(url, reader->origin, path)) {
        g_autofree char *absolute = *text == '/' ? g_strconcat(reader->origin, text, NULL) : NULL;
        if (!wp_url_parse(url, NULL, absolute ? absolute : text))
            return FALSE;
    }
    const char *stored = reader->site->home.origin;
    if (stored && !g_str_equal(url->origin, stored) &&
        (g_str_equal(url->origin, reader->origin) ||
         (reader->host && g_ascii_strcasecmp(wp_origin_authority(url->origin), reader->host) == 0))) {
        g_free(url->origin);
        url->origin = g_strdup(stored);
    }
    wp_session_ids_strip(wp_live_map_session_ids(wp_site_map(reader->site)), url->origin, url);
    return !wp_path_is_never_stored(url->path) && !wp_site_ignores(reader->site, url->origin);
}

gboolean wp_reader_has_session_id(const WpReader *reader, const char *path) {
    g_autofree char *address = strpbrk(path, "=(") ? g_strconcat(reader->origin, path, NULL) : NULL;
    g_auto(WpUrl) url = {0};
    return address &&
           (wp_address_has_session_id(address) ||
            (wp_url_parse(&url, NULL, address) &&
             wp_session_ids_strip(wp_live_map_session_ids(wp_site_map(reader->site)), url.origin, &url)));
}

static gboolean is_in_foreign_folder(const WpSite *site, const char *path) {
    return wp_path_has_any_prefix(path, (const char *const *)site->settings->foreign_folders);
}

static gboolean is_own_page(const WpReader *reader, const WpUrl *url) {
    const WpSite *site = reader->site;
    return (!reader->stored_origin || g_str_equal(url->origin, reader->stored_origin)) &&
           g_str_has_prefix(url->path, site->folder) && !is_in_foreign_folder(site, url->path);
}

/* From one host to another, browsers tell only the origin, which may stand for any site on that host. */
static gboolean may_lead_here(const WpSite *site, const WpUrl *referrer) {
    const WpSettings *owner = wp_settings_for(site->settings, referrer);
    gboolean is_bare =
        g_str_equal(referrer->path, "/") && g_strcmp0(referrer->origin, site->home.origin) != 0;
    for (guint i = 0; i < owner->all->sites->len; i++) {
        const WpSettings *other = owner->all->sites->pdata[i];
        if ((other == owner || (is_bare && g_str_equal(other->home.origin, referrer->origin))) &&
            wp_settings_has_partner(other, site->settings))
            return TRUE;
    }
    return site->records_browsing;
}

static gboolean keep_if(WpUrl *url, gboolean is_kept) {
    if (!is_kept)
        wp_url_clear(url);
    return is_kept;
}

/* What the site itself links to is a page, however its address looks. A forward proxy counts no searches. */
static char *query_in(const WpReader *reader, const WpUrl *url, gboolean *is_further_page) {
    const WpSite *site = reader->site;
    g_autofree char *query =
        site->records_browsing ? NULL : wp_search_page_query(url->path, site->folder, is_further_page);
    if (!query)
        return NULL;
    const WpPage *page = wp_map_find_exact(wp_live_map_lock(wp_site_map(site)), url);
    /* Taken for a search, a page could never get its proof. */
    gboolean is_page = wp_may_show(page, &(WpAudience){.clearance = WP_VISIBILITY_PUBLIC}) ||
                       (page && page->linked && wp_page_lacks_only_proof(page));
    wp_live_map_unlock(wp_site_map(site));
    return is_page ? NULL : g_steal_pointer(&query);
}

/* Stored as a page, a search would keep its words for good, beside the visitor. */
static gboolean is_search(const WpReader *reader, const WpUrl *url) {
    gboolean is_further_page;
    g_autofree char *query = query_in(reader, url, &is_further_page);
    return query != NULL;
}

char *wp_reader_site_search(const WpReader *reader, const char *text, gboolean *is_further_page) {
    g_auto(WpUrl) url = {0};
    return text && strchr(text, '?') && parse_address(reader, text, &url) && is_own_page(reader, &url)
               ? query_in(reader, &url, is_further_page)
               : NULL;
}

gboolean wp_reader_page_url(const WpReader *reader, const char *text, WpUrl *url) {
    return keep_if(url,
                   parse_address(reader, text, url) && is_own_page(reader, url) && !is_search(reader, url));
}

gboolean wp_reader_referrer_url(const WpReader *reader, const char *text, WpUrl *url) {
    return keep_if(url, parse_address(reader, text, url) &&
                            (is_own_page(reader, url) || may_lead_here(reader->site, url)) &&
                            !is_search(reader, url));
}

char *wp_reader_source(const WpReader *reader, const char *referrer) {
    const WpSite *site = reader->site;
    char host[WP_HOST_BYTES];
    if (site->records_browsing || !wp_referrer_host(referrer, host) || wp_host_is_of(host, reader->origin) ||
        wp_host_is_of(host, site->home.origin) || wp_host_is_of(host, site->origin.origin))
        return NULL;
    return g_strdup(wp_source_of_host(host));
}

char *wp_reader_endpoints(const WpReader *reader) {
    return g_strconcat(reader->origin, reader->site->folder, WP_ENDPOINT_FOLDER, NULL);
}

/* The reader */

gboolean wp_reader_is_counted(const WpReader *reader) {
    if (reader->site->settings->is_trial)
        return !wp_agent_is_our_crawler(reader->user_agent);
    return !reader->declines && wp_agent_is_reader(reader->user_agent);
}

gboolean wp_reader_can_prove(const WpReader *reader) {
    return reader->whence == WP_FROM_OUTSIDE &&
           reader->site->settings->rules.address_rules != WP_ADDRESS_RULES_NONE;
}

static WpClient client_of(const WpReader *reader) {
    WpClient client = reader->user && *reader->user ? wp_client_named(&reader->address, reader->user)
                                                    : wp_client_of(&reader->address, reader->user_agent);
    client.browser ^= reader->site->trail_salt;
    client.is_staff = wp_clients_contain(reader->site->settings->staff, &reader->address, reader->user);
    return client;
}

static const WpMapSite *find_in_map(const WpMap *map, const WpSite *site, const char *origin) {
    return origin ? wp_map_find_site(map, &(WpUrl){.origin = (char *)origin, .path = site->folder}) : NULL;
}

/* 0 while the reader may be an outsider, and the site's public pages may be an insider's alone. */
static WpSiteId id_if_open(const WpReader *reader, const WpMap *map, const WpSite *site, const char *origin) {
    const WpMapSite *found = find_in_map(map, site, origin);
    gboolean is_insider = reader->whence == WP_FROM_INSIDE && (site == reader->site || !reader->is_hidden);
    if (!found)
        return 0;
    gboolean is_safe = site->in_script_mode ? found->is_read_from_outside : found->has_outsiders;
    return is_insider || is_safe || site->settings->rules.address_rules == WP_ADDRESS_RULES_NONE ? found->id
                                                                                                 : 0;
}

WpAudience wp_reader_audience(const WpReader *reader, const WpMap *map) {
    const WpSite *site = reader->site;
    /* Under a forward proxy, a site's scripts can read whatever is served on its origin. */
    gboolean is_the_user = site->settings->privacy.single_user &&
                           (reader->names_site || !reader->stored_origin) &&
                           reader->is_local; /* the connection may be older than a reload */
    WpAudience audience = {.clearance = is_the_user         ? WP_VISIBILITY_UNLISTED
                                        : reader->is_member ? WP_VISIBILITY_MEMBERS
                                                            : WP_VISIBILITY_PUBLIC};
    if (!reader->stored_origin)
        return audience;
    audience.site = id_if_open(reader, map, site, reader->stored_origin);
    audience.site = audience.site ? audience.site : NO_SUCH_SITE;
    for (guint i = 0; i < site->partners->len; i++) {
        const WpSite *partner = site->partners->pdata[i];
        WpSiteId id = id_if_open(reader, map, partner, partner->home.origin);
        if (id)
            audience.partners[audience.partner_count++] = id;
    }
    return audience;
}

static WpAudience current_audience(const WpReader *reader) {
    WpLiveMap *live = wp_site_map(reader->site);
    WpAudience audience = wp_reader_audience(reader, wp_live_map_lock(live));
    wp_live_map_unlock(live);
    return audience;
}

/* Record and search */

gboolean wp_site_knows_soft_404(const WpSite *site, const WpUrl *url) {
    const WpPage *page = wp_map_find_exact(wp_live_map_lock(wp_site_map(site)), url);
    gboolean is_known = page && wp_is_soft_404(page->facts.kind, page->facts.noindex);
    wp_live_map_unlock(wp_site_map(site));
    return is_known;
}

guint32 wp_site_known_validators(const WpReader *reader, const WpUrl *url) {
    WpLiveMap *live = wp_site_map(reader->site);
    const WpPage *page = wp_map_find_exact(wp_live_map_lock(live), url);
    gboolean is_settled = wp_may_show(page, &(WpAudience){.clearance = WP_VISIBILITY_PUBLIC}) &&
                          (page->facts.proof == WP_PROOF_SERVED || !wp_reader_can_prove(reader));
    guint32 validators = is_settled ? page->facts.validators : 0;
    wp_live_map_unlock(live);
    return validators;
}

/* Of the staff, only the views are kept, to say how many were left out. */
static gboolean keep_of_staff(WpAction *action) {
    if (action->search || action->event.kind == WP_EVENT_READING || action->event.kind == WP_EVENT_MISSED)
        return FALSE;
    if (action->event.kind == WP_EVENT_VIEW)
        action->event.kind = WP_EVENT_STAFF_VIEW;
    g_clear_pointer(&action->source, g_free);
    return TRUE;
}

void wp_site_record(const WpReader *reader, WpAction *action) {
    const WpServices *services = reader->site->services;
    if (action->search) {
        action->search->clearance = current_audience(reader).clearance;
        if (reader->stored_origin)
            action->search->home =
                (WpUrl){g_strdup(reader->stored_origin), g_strdup(reader->site->folder), NULL};
    } else if (action->event.kind == WP_EVENT_VIEW) {
        wp_inspector_note_view(services->inspector, &action->page, &action->referrer);
        if (!reader->is_member && wp_site_knows_soft_404(reader->site, &action->page)) {
            action->event = (WpEvent){.kind = WP_EVENT_MISSED};
            action->proves_page = FALSE;
        }
    }
    action->event.time = g_get_real_time() / 1000;
    action->client = client_of(reader);
    if (!action->client.is_staff || keep_of_staff(action))
        wp_intake_offer(services->intake, action);
    else
        wp_action_clear(action);
}

static void recheck_if_shown(const WpReader *reader, const WpUrl *missing) {
    WpLiveMap *live = wp_site_map(reader->site);
    const WpMap *map = wp_live_map_lock(live);
    WpAudience audience = wp_reader_audience(reader, map);
    gboolean is_shown = wp_may_show(wp_map_find_exact(map, missing), &audience);
    wp_live_map_unlock(live);
    if (is_shown && reader->site->crawler)
        wp_crawler_recheck(reader->site->crawler, missing->path, FALSE);
}

void wp_site_record_miss(const WpReader *reader, const WpUrl *missing, const char *referrer) {
    if (reader->site->in_script_mode)
        recheck_if_shown(reader, missing);
    WpAction action = {.event.kind = WP_EVENT_MISSED};
    wp_reader_page_url(reader, referrer, &action.referrer);
    action.page = (WpUrl){g_strdup(missing->origin), g_strdup(missing->path), g_strdup(missing->spelling)};
    wp_site_record(reader, &action);
}

WpSearchAdmission wp_site_search(const WpReader *reader, WpSearchTask *task) {
    WpSearchThread *thread = reader->site->services->search;
    task->query.audience = current_audience(reader);
    task->rank = reader->site->settings->rank;
    task->client = client_of(reader).address;
    return thread ? wp_search_thread_submit(thread, task) : WP_SEARCH_OUT_OF_ORDER;
}

/* Suggest */

static const WpControls *controls_for(const WpReader *reader, const WpMap *map) {
    const WpMapSite *site = find_in_map(map, reader->site, reader->stored_origin);
    return site ? site->controls : NULL;
}

static gboolean finds_nothing(const WpReader *reader, const WpMap *map) {
    WpAudience audience = wp_reader_audience(reader, map);
    return wp_pages_shown_to(map, &audience) == 0;
}

WpNoPanel wp_site_no_panel(const WpReader *reader, const WpMap *map, const char *path) {
    const WpSite *site = reader->site;
    if (wp_controls_marks(controls_for(reader, map), path) & WP_MARK_PANEL_OFF)
        return WP_NO_PANEL_SWITCHED_OFF;
    if (is_in_foreign_folder(site, path))
        return WP_NO_PANEL_OTHER_SITE;
    if (site->settings->panel.mode == WP_PANEL_OFF)
        return WP_NO_PANEL_MODE;
    /* Where the panel is all that we add, a search box that can find nothing is of no use. */
    return site->in_script_mode && finds_nothing(reader, map) ? WP_NO_PANEL_NOTHING_PUBLIC : WP_NO_PANEL_NONE;
}

WpAudience wp_reader_list_audience(const WpReader *reader, const WpMap *map, const WpPage *page,
                                   WpAudience *on_page) {
    WpAudience audience = wp_reader_audience(reader, map);
    if (on_page) {
        *on_page = (WpAudience){.clearance = WP_VISIBILITY_PUBLIC, .site = page->facts.site};
        audience.has_been_shown = wp_may_show(page, on_page) ? on_page : NULL;
    }
    return audience;
}

/* A page that is never stored has no WpUrl, but a pattern may still cover it. */
static char *path_of(const WpReader *reader, const WpUrl *url, const char *address) {
    g_auto(WpUrl) unstored = {0};
    g_autofree char *base = url->path ? NULL : g_strconcat(reader->origin, "/", NULL);
    return g_strdup(url->path ? url->path : wp_url_parse(&unstored, base, address) ? unstored.path : "/");
}

static void list_for_trail(const WpReader *reader, const WpMap *map, const WpPage *page,
                           const WpPage *referrer, const WpVisitor *visitor, guint64 turn,
                           gboolean is_for_frame, WpPanelCache *cache, WpListing *listing) {
    WpAudience on_page;
    WpAudience audience = wp_reader_list_audience(reader, map, page, is_for_frame ? &on_page : NULL);
    WpPageId trail[WP_TRAIL_LENGTH];
    guint length = wp_visitor_trail_by(visitor, map, referrer, &audience, page, trail, WP_TRAIL_LENGTH);
    WpTop leaders;
    wp_suggest_with_cache(&leaders, map, &reader->site->settings->rank, &audience,
                          &(WpRankTrail){trail, length, turn}, wp_panel_cache_steps(cache),
                          g_get_monotonic_time() / 1000);
    wp_listing_init(listing, map, &leaders, &audience, reader->stored_origin ? reader->origin : NULL);
}

static void list_meant(const WpReader *reader, const WpMap *map, const WpUrl *missing, WpScanBudget *budget,
                       WpListing *listing) {
    WpAudience audience = wp_reader_audience(reader, map);
    WpTop meant;
    wp_suggest_meant(
        &meant, map, &reader->site->settings->rank, &audience, missing,
        wp_scan_budget_take(budget, client_of(reader).address, map->pages->len, g_get_monotonic_time()));
    wp_listing_init(listing, map, &meant, &audience, reader->stored_origin ? reader->origin : NULL);
}

static gboolean is_withheld(const WpSplit *split, guint64 visitor) {
    return wp_split_withholds(split, wp_split_unit(split, visitor, wp_day_of(g_get_real_time() / 1000)));
}

gboolean wp_site_suggest(const WpReader *reader, const char *address, const char *referrer,
                         WpListPurpose purpose, WpPanelCache *cache, WpScanBudget *budget,
                         WpListing *listing) {
    g_auto(WpUrl) url = {0};
    wp_reader_page_url(reader, address, &url);
    g_autofree char *path = path_of(reader, &url, address);
    WpClient client = client_of(reader);
    gboolean is_counted = wp_reader_is_counted(reader);
    g_auto(WpUrl) before = {0};
    wp_reader_page_url(reader, is_counted ? referrer : NULL, &before);
    WpLearner *learner = reader->site->services->learner;
    WpLiveMap *live = wp_learner_map(learner);
    const WpMap *map = wp_live_map_lock(live);
    const WpControls *controls = controls_for(reader, map);
    WpNoPanel reason = wp_site_no_panel(reader, map, path);
    /* A proxy that changes no page still answers a site's own script. In script mode this answer alone
     * decides. */
    gboolean gets_panel = (!reason || (reason == WP_NO_PANEL_MODE && !reader->site->in_script_mode)) &&
                          !(controls && controls->split.percent && is_counted && !client.is_staff &&
                            is_withheld(&controls->split, wp_learner_pseudonym(learner, &client)));
    const WpPage *page = gets_panel && url.path ? wp_map_find(map, &url) : NULL;
    if (gets_panel && url.path && purpose == WP_LIST_FOR_MISSING_PAGE)
        list_meant(reader, map, &url, budget, listing);
    else if (page) /* each reader gets a near miss of their own, which holds still while they stay */
        list_for_trail(reader, map, page, before.path ? wp_map_find(map, &before) : NULL,
                       is_counted ? wp_learner_visitor(learner, &client) : NULL,
                       is_counted ? client.browser / 2 + page->facts.id : page->links.clicks,
                       purpose == WP_LIST_FOR_FRAME, cache, listing);
    wp_live_map_unlock(live);
    return gets_panel;
}

void wp_listing_to_views(const WpListing *listing, WpLinkView views[WP_LIST_LENGTH]) {
    for (guint i = 0; i < listing->count; i++)
        views[i] = (WpLinkView){listing->items[i].url, listing->items[i].title, listing->items[i].reason};
}

/* Wording */

static const char *language_for(const WpReader *reader, const WpMap *map, const WpUrl *url) {
    const WpAudience audience = wp_reader_audience(reader, map);
    const WpMapSite *site = url->path ? wp_map_find_site(map, url) : wp_map_site(map, audience.site);
    return wp_language_at(map, site, url->path, &audience);
}

WpWording wp_reader_wording(const WpReader *reader, const char *tag, const char *address) {
    const WpSite *site = reader->site;
    if ((tag && *tag) || *site->settings->panel.wording.language)
        return wp_templates_wording(site->templates, tag);
    g_auto(WpUrl) url = {0};
    wp_reader_page_url(reader, address, &url);
    WpLiveMap *live = wp_site_map(site);
    WpWording wording =
        wp_templates_wording(site->templates, language_for(reader, wp_live_map_lock(live), &url));
    wp_live_map_unlock(live);
    return wording;
}

/* Panel */

/* All that a panel takes from the map. */
typedef struct {
    WpListing listing;
    const char *prefetch_url; /* one of the listed, or NULL */
    gboolean is_off, is_compared, is_missing, is_behind;
    WpMapStamp stamp;
    char language[WP_LANGUAGE_BYTES];
} Contents;

/* The place of the first next page that readers click, if anyone may see that page; otherwise -1. */
static int place_to_prefetch(const WpTop *leaders, const WpPage *page, const WpRankSettings *settings) {
    const WpAudience anyone = {.clearance = WP_VISIBILITY_PUBLIC, .site = page->facts.site};
    for (guint i = 0; i < leaders->count; i++) {
        const WpRanked *entry = &leaders->items[i];
        const WpLink *link = wp_links_find(&page->links, entry->page->facts.id);
        if (entry->group == WP_GROUP_NEXT && link && link->votes[WP_RULE_FREQUENCY] &&
            (link->written || wp_link_counts(link, settings)))
            return wp_may_show(entry->page, &anyone) ? (int)i : -1;
    }
    return -1;
}

static gboolean may_prefetch(const WpReader *reader, const WpAllowed *allowed) {
    /* Only the script can tell that a prefetched page was shown. Under another host name, the list's
     * addresses are another origin's. */
    return reader->site->settings->panel.prefetches && allowed->speculation_rules && allowed->script &&
           reader->host && g_ascii_strcasecmp(reader->host, wp_origin_authority(reader->origin)) == 0;
}

static void read_controls(Contents *contents, const WpReader *reader, const WpPanelRequest *request,
                          const WpMap *map) {
    const WpControls *controls = controls_for(reader, map);
    contents->stamp = wp_map_stamp(map);
    contents->is_off =
        wp_site_no_panel(reader, map, request->url->path ? request->url->path : request->target) !=
        WP_NO_PANEL_NONE;
    contents->is_compared = controls && controls->split.percent;
    g_strlcpy(contents->language, language_for(reader, map, request->url), sizeof contents->language);
}

static void read_contents(Contents *contents, const WpReader *reader, const WpPanelRequest *request,
                          const WpMap *map, WpStepCache *steps) {
    const WpSettings *settings = reader->site->settings;
    read_controls(contents, reader, request, map);
    gboolean prefetches = may_prefetch(reader, &request->allowed);
    gboolean needs_links = !contents->is_off && (settings->panel.mode == WP_PANEL_INLINE || prefetches);
    const WpPage *page = needs_links ? wp_map_find(map, request->url) : NULL;
    if (!page)
        return;
    WpAudience audience = wp_reader_list_audience(reader, map, page, NULL);
    WpTop leaders;
    contents->is_behind = !wp_suggest_with_cache(
        &leaders, map, &settings->rank, &audience,
        &(WpRankTrail){&page->facts.id, 1, wp_shared_turn(page, &settings->rank)}, steps, request->now);
    wp_listing_init(&contents->listing, map, &leaders, &audience, reader->origin);
    int place = prefetches ? place_to_prefetch(&leaders, page, &settings->rank) : -1;
    contents->prefetch_url = place < 0 ? NULL : contents->listing.items[place].url;
}

/* A site's own pages may not hold links to other sites that were browsed, so those come in a frame. */
static const char *frame_endpoints_for(const WpReader *reader) {
    return g_str_has_prefix(reader->origin, "https:") ? "https://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER
                                                      : "http://" WP_OWN_HOST "/" WP_ENDPOINT_FOLDER;
}

static GString *render(const WpReader *reader, const WpPanelRequest *request, const Contents *contents) {
    const WpSite *site = reader->site;
    const WpAllowed *allowed = &request->allowed;
    /* Where it is off, the script stays: it goes on reporting, and a cached copy gets its panel back by it.
     */
    if ((contents->is_off || (contents->is_missing && contents->listing.count == 0)) && !allowed->script)
        return NULL;
    WpGroup groups[WP_LIST_LENGTH];
    for (guint i = 0; i < contents->listing.count; i++)
        groups[i] = contents->listing.items[i].group;
    WpLinkView links[WP_LIST_LENGTH];
    wp_listing_to_views(&contents->listing, links);
    g_autofree char *endpoints = wp_reader_endpoints(reader);
    g_autofree char *page_url =
        request->url->path ? g_strconcat(reader->origin, request->url->path, NULL) : NULL;
    WpPanelView view = {
        .endpoints = endpoints,
        .page_url = page_url ? page_url : "",
        .links = links,
        .link_count = contents->listing.count,
        .with_markup = site->settings->panel.mode == WP_PANEL_INLINE && !contents->is_off &&
                       (!contents->is_missing || contents->listing.count > 0),
        .with_script = allowed->script,
        .with_form = allowed->form,
        .style = allowed->linked_style   ? WP_STYLE_LINKED
                 : allowed->inline_style ? WP_STYLE_INLINE
                                         : WP_STYLE_NONE,
        .frame_endpoints = site->records_browsing && allowed->foreign_frame && !contents->is_missing
                               ? frame_endpoints_for(reader)
                               : NULL,
        .hidden_origin = site->origin.origin,
        .groups = groups,
        .hides_captions = !site->settings->panel.has_captions,
        .language = contents->language,
        .prefetch_url = contents->prefetch_url,
        .is_missing = contents->is_missing,
        .awaits_answer = allowed->script && (contents->is_off || contents->is_compared),
    };
    GString *markup = g_string_sized_new(4000);
    wp_render_panel(site->templates, markup, &view);
    return markup;
}

/* All that a panel depends on, but for the map. */
static char *cache_key(const WpReader *reader, const WpPanelRequest *request) {
    const WpAllowed *allowed = &request->allowed;
    const gboolean facts[] = {allowed->script,        allowed->linked_style,
                              allowed->inline_style,  allowed->form,
                              allowed->foreign_frame, may_prefetch(reader, allowed),
                              reader->names_site,     reader->is_member,
                              !request->url->path,    reader->whence == WP_FROM_INSIDE,
                              reader->is_hidden};
    char marks[G_N_ELEMENTS(facts) + 1] = "";
    for (gsize i = 0; i < G_N_ELEMENTS(facts); i++)
        marks[i] = facts[i] ? '1' : '0';
    return g_strconcat(marks, reader->origin, request->url->path ? request->url->path : request->target,
                       NULL);
}

static gboolean can_add_panel(const WpReader *reader, const WpPanelRequest *request) {
    WpPanelMode mode = reader->site->settings->panel.mode;
    return mode != WP_PANEL_OFF && (mode != WP_PANEL_SCRIPT || request->allowed.script);
}

const WpPanel *wp_site_panel(const WpReader *reader, const WpPanelRequest *request, WpPanelCache *cache) {
    static const WpPanel none = {0};
    if (!can_add_panel(reader, request))
        return &none;
    WpLiveMap *live = wp_site_map(reader->site);
    g_autofree char *key = cache_key(reader, request);
    const WpPanel *kept = NULL;
    WpPanelAge age = wp_panel_cache_find(cache, key, wp_live_map_stamp(live), request->now, &kept);
    /* An earlier list may stand in while the learner is busy, but not the empty one that the crawler got. */
    gboolean must_wait = age == WP_PANEL_UNKNOWN || (age == WP_PANEL_DUE && !kept->has_links);
    const WpMap *map = must_wait             ? wp_live_map_lock(live)
                       : age == WP_PANEL_DUE ? wp_live_map_try_lock(live)
                                             : NULL;
    if (!map)
        return kept;
    Contents contents = {.listing.count = 0};
    read_contents(&contents, reader, request, map, wp_panel_cache_steps(cache));
    wp_live_map_unlock(live);
    WpPanel panel = {render(reader, request, &contents), contents.is_off, contents.stamp,
                     contents.listing.count > 0, contents.is_behind};
    wp_listing_clear(&contents.listing);
    return wp_panel_cache_keep(cache, key, panel, request->now);
}

GString *wp_site_panel_for_missing(const WpReader *reader, const WpPanelRequest *request,
                                   WpScanBudget *budget) {
    if (!can_add_panel(reader, request))
        return NULL;
    Contents contents = {.is_missing = TRUE};
    WpLiveMap *live = wp_site_map(reader->site);
    const WpMap *map = wp_live_map_lock(live);
    read_controls(&contents, reader, request, map);
    if (!contents.is_off && request->url->path && reader->site->settings->panel.mode == WP_PANEL_INLINE)
        list_meant(reader, map, request->url, budget, &contents.listing);
    wp_live_map_unlock(live);
    GString *markup = render(reader, request, &contents);
    wp_listing_clear(&contents.listing);
    return markup;
}
