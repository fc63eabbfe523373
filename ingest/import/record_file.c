#include "ingest/import/record_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

#define RECORDS_A_RUN 32768
#define RECORDS_A_READ 128

/* Sorted records that lie together in the file, with the next few of them in memory. */
typedef struct {
    guint64 next, end;
    guint taken, held;
    guint8 *records;
} Run;

struct WpRecordFile {
    gsize size;
    GCompareFunc compare;
    GArray *unwritten;
    guint64 count;
    int fd;
    int failure;     /* an errno */
    GSequence *runs; /* by their next records; NULL before the first is asked for */
};

WpRecordFile *wp_record_file_new(gsize record_size, GCompareFunc compare) {
    WpRecordFile *spool = g_new0(WpRecordFile, 1);
    spool->size = record_size;
    spool->compare = compare;
    spool->unwritten = g_array_new(FALSE, FALSE, (guint)record_size);
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "wornpath-import-XXXXXX", NULL);
    spool->fd = g_mkstemp(name);
    if (spool->fd < 0 || unlink(name) != 0)
        spool->failure = errno;
    return spool;
}

void wp_record_file_free(WpRecordFile *spool) {
    if (spool->fd >= 0)
        close(spool->fd);
    g_array_unref(spool->unwritten);
    g_clear_pointer(&spool->runs, g_sequence_free);
    g_free(spool);
}

static void write_run(WpRecordFile *spool) {
    if (spool->compare)
        g_array_sort(spool->unwritten, spool->compare);
    gsize length = spool->unwritten->len * spool->size;
    for (gsize done = 0; done < length && !spool->failure;) {
        ssize_t count = write(spool->fd, spool->unwritten->data + done, length - done);
        spool->failure = count < 0 ? errno : 0;
        done += (gsize)count;
    }
    g_array_set_size(spool->unwritten, 0);
}

void wp_record_file_add(WpRecordFile *spool, const void *record) {
    g_array_append_vals(spool->unwritten, record, 1);
    if (++spool->count % RECORDS_A_RUN == 0)
        write_run(spool);
}

guint64 wp_record_file_count(const WpRecordFile *spool) {
    return spool->count;
}

void wp_record_file_read(WpRecordFile *spool, guint64 first, guint count, void *records) {
    write_run(spool);
    ssize_t length = (ssize_t)(count * spool->size);
    if (!spool->failure && pread(spool->fd, records, (gsize)length, (off_t)(first * spool->size)) != length)
        spool->failure = EIO;
    if (spool->failure)
        memset(records, 0, (gsize)length);
}

static gboolean refill(WpRecordFile *spool, Run *run) {
    run->taken = 0;
    run->held = (guint)MIN(RECORDS_A_READ, run->end - run->next);
    wp_record_file_read(spool, run->next, run->held, run->records);
    run->next += run->held;
    return run->held > 0;
}

static int by_next_record(const void *left, const void *right, void *data) {
    const WpRecordFile *spool = data;
    const Run *a = left;
    const Run *b = right;
    return spool->compare(a->records + a->taken * spool->size, b->records + b->taken * spool->size);
}

static void run_free(void *run) {
    g_free(((Run *)run)->records);
    g_free(run);
}

static void open_runs(WpRecordFile *spool) {
    guint64 length = spool->compare ? RECORDS_A_RUN : spool->count;
    spool->runs = g_sequence_new(run_free);
    for (guint64 first = 0; first < spool->count; first += length) {
        Run *run = g_new(Run, 1);
        *run = (Run){.next = first,
                     .end = MIN(first + length, spool->count),
                     .records = g_malloc_n(RECORDS_A_READ, spool->size)};
        refill(spool, run);
        g_sequence_insert_sorted(spool->runs, run, by_next_record, spool);
    }
}

gboolean wp_record_file_next(WpRecordFile *spool, void *record) {
    if (!spool->runs)
        open_runs(spool);
    GSequenceIter *first = g_sequence_get_begin_iter(spool->runs);
    if (spool->failure || g_sequence_iter_is_end(first))
        return FALSE;
    Run *run = g_sequence_get(first);
    memcpy(record, run->records + run->taken * spool->size, spool->size);
    if (++run->taken == run->held && !refill(spool, run))
        g_sequence_remove(first);
    else if (spool->compare)
        g_sequence_sort_changed(first, by_next_record, spool);
    return TRUE;
}

gboolean wp_record_file_succeeded(WpRecordFile *spool, GError **error) {
    return !spool->failure ||
           wp_fail(error,
                   "cannot use a temporary file in %s: %s; make room there, or name another folder in TMPDIR",
                   g_get_tmp_dir(), g_strerror(spool->failure));
}
