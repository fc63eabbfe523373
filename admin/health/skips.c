#include "admin/health/skips.h"

const WpSkipWords *wp_skip_words(WpSkip skip) {
    static const WpSkipWords words[WP_SKIP_COUNT] = {
        [WP_SKIP_STATUS] = {"status", "the status was not 200",
                            "Redirects, refusals and error pages are passed on untouched."},
        [WP_SKIP_NOT_HTML] = {"not_html", "the Content-Type was not text/html",
                              "If it is a page, have the origin send it as text/html."},
        [WP_SKIP_DOWNLOAD] = {"download", "Content-Disposition marked it as a download",
                              "If it is a page, remove that header at the origin."},
        [WP_SKIP_ENCODING] =
            {"encoding", "the origin compressed it with something other than gzip",
             "Have the origin obey Accept-Encoding, and leave other compression to a front proxy."},
        [WP_SKIP_CHARSET] = {"charset", "it was declared as UTF-16 or UTF-32", "Serve it as UTF-8."},
        [WP_SKIP_NO_TRANSFORM] = {"no_transform", "Cache-Control said no-transform",
                                  "Remove no-transform from the Cache-Control header of pages."},
        [WP_SKIP_SIGNED] = {"signed", "a panel would have broken its Signature header",
                            "Sign pages in front of wornpath, not behind it."},
        [WP_SKIP_OFF] = {"off", "the panel was switched off",
                         "Switch it on under Controls, and check that panel.mode is inline or script."},
        [WP_SKIP_POLICY] = {"csp", "panel.mode is script and its Content-Security-Policy forbids our script",
                            "Set panel.mode = inline, or allow 'self' in script-src and connect-src."},
        [WP_SKIP_FRAGMENT] =
            {"fragment", "it did not begin as a whole page does, and the client was no browser",
             "A browser that opens it does get the panel. Begin it with <!doctype html> to give "
             "every client one."},
        [WP_SKIP_NOT_TEXT] = {"not_text", "its body was empty, binary or UTF-16",
                              "Serve it as UTF-8, and declare any compression in Content-Encoding."},
    };
    return &words[skip];
}
