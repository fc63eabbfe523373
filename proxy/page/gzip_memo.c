#include "proxy/page/gzip_memo.h"

#include <sodium.h>
#include <string.h>
#include <xxhash.h>

#define SLOTS 16384

struct WpGzipMemo {
    guint64 seed;
    WpGzipFinding slots[SLOTS];
};

WpGzipMemo *wp_gzip_memo_new(void) {
    WpGzipMemo *memo = g_new0(WpGzipMemo, 1);
    randombytes_buf(&memo->seed, sizeof memo->seed);
    return memo;
}

void wp_gzip_memo_free(WpGzipMemo *memo) {
    g_free(memo);
}

gboolean wp_gzip_memo_find(const WpGzipMemo *memo, const char *origin, const guint8 *bytes, gsize length,
                           WpGzipFinding *finding) {
    finding->digest =
        XXH3_64bits_withSeed(bytes, length, XXH3_64bits_withSeed(origin, strlen(origin), memo->seed));
    const WpGzipFinding *known = &memo->slots[finding->digest % SLOTS];
    if (known->digest != finding->digest || known->layout.length != length || !known->sniff)
        return FALSE;
    *finding = *known;
    return TRUE;
}

void wp_gzip_memo_keep(WpGzipMemo *memo, const WpGzipFinding *finding) {
    memo->slots[finding->digest % SLOTS] = *finding;
}
