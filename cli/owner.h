/* cli/owner.h: the map as the owner's commands see it: every stored page, as of now. */
#pragma once
#include "core/insight/history.h"
#include "core/map/visibility.h"
#include "site/settings.h"
#include "store/following/follower.h"

typedef struct {
    WpHistory *history;     /* if the caller sets it, it hears the whole log */
    gboolean writes;        /* the caller sets it if it will change the store */
    gboolean may_lack_site; /* and this, if --site may name one that the store does not hold yet */
    WpStore *store;
    WpFollower *follower;
    const WpMap *map;
    WpAudience audience; /* narrowed to the site that --site names */
    char *origin;        /* --site's, if it was given: addresses are then written with it */
} WpOwner;

gboolean wp_owner_open(WpOwner *owner, const WpSettings *settings, GError **error);
void wp_owner_close(WpOwner *owner);

/* An address or a bare path as the owner typed it, as a URL that the map can be asked for. */
gboolean wp_owner_parse_url(const WpOwner *owner, const char *text, WpUrl *url, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpOwner, wp_owner_close)
