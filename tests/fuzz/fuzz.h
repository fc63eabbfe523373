/* tests/fuzz/fuzz.h: what the libFuzzer targets share. A target states its invariants with g_assert. */
#pragma once
#include <glib.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
    return g_strndup(size ? (const char *)data : "", size);
}

static inline gboolean fuzz_is_printable_ascii(const char *text) {
    while (g_ascii_isgraph(*text))
        text++;
    return *text == '\0';
}
