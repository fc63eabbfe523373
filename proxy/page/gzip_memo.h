/* proxy/page/gzip_memo.h: what one loop has found out about gzip bodies, so that one which comes again, byte
 * for byte, need not be inflated. Its memory is fixed.
 * Threads: the loop's own. */
#pragma once
#include "proxy/page/gzip_append.h"
#include "proxy/page/sniff.h"

typedef struct WpGzipMemo WpGzipMemo;

typedef struct {
    guint64 digest;
    WpGzipLayout layout;
    WpSniff sniff;
} WpGzipFinding;

WpGzipMemo *wp_gzip_memo_new(void);
void wp_gzip_memo_free(WpGzipMemo *memo);

/* Sets the finding's digest, and the rest if these bytes are known. `origin` keeps one site's bodies from
 * another's. */
gboolean wp_gzip_memo_find(const WpGzipMemo *memo, const char *origin, const guint8 *bytes, gsize length,
                           WpGzipFinding *finding);
void wp_gzip_memo_keep(WpGzipMemo *memo, const WpGzipFinding *finding);
