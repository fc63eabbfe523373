/* proxy/relay/pipe.h: the bytes between a side that gives them and a side that takes them. The giver is
 * paused while the pipe is full, which is what bounds a relay's memory. */
#pragma once
#include <glib.h>
#include <string.h>

typedef struct {
    GByteArray *bytes;
    guint taken;
    guint room;
} WpPipe;

static inline gsize wp_pipe_length(const WpPipe *pipe) {
    return pipe->bytes->len - pipe->taken;
}

static inline gboolean wp_pipe_is_full(const WpPipe *pipe) {
    return pipe->bytes->len >= pipe->room;
}

/* Room is made only once all has been taken, so no byte is ever moved. */
static inline gsize wp_pipe_take(WpPipe *pipe, void *buffer, gsize room) {
    gsize length = MIN(room, wp_pipe_length(pipe));
    if (length > 0)
        memcpy(buffer, pipe->bytes->data + pipe->taken, length);
    pipe->taken += (guint)length;
    if (pipe->taken == pipe->bytes->len) {
        g_byte_array_set_size(pipe->bytes, 0);
        pipe->taken = 0;
    }
    return length;
}
