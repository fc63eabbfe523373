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
    WpRecordFile *file = g_new0(WpRecordFile, 1);
    file->size = record_size;
    file->compare = compare;
    file->unwritten = g_array_new(FALSE, FALSE, (guint)record_size);
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "wornpath-import-XXXXXX", NULL);
    file->fd = g_mkstemp(name);
    if (file->fd < 0 || unlink(name) != 0)
        file->failure = errno;
    return file;
}

void wp_record_file_free(WpRecordFile *file) {
    if (file->fd >= 0)
        close(file->fd);
    g_array_unref(file->unwritten);
    g_clear_pointer(&file->runs, g_sequence_free);
    g_free(file);
}

static void write_run(WpRecordFile *file) {
    if (file->compare)
        g_array_sort(file->unwritten, file->compare);
    gsize length = file->unwritten->len * file->size;
    for (gsize done = 0; done < length && !file->failure;) {
        ssize_t count = write(file->fd, file->unwritten->data + done, length - done);
        file->failure = count < 0 ? errno : 0;
        done += (gsize)count;
    }
    g_array_set_size(file->unwritten, 0);
}

void wp_record_file_add(WpRecordFile *file, const void *record) {
    g_array_append_vals(file->unwritten, record, 1);
    if (++file->count % RECORDS_A_RUN == 0)
        write_run(file);
}

guint64 wp_record_file_count(const WpRecordFile *file) {
    return file->count;
}

void wp_record_file_read(WpRecordFile *file, guint64 first, guint count, void *records) {
    write_run(file);
    ssize_t length = (ssize_t)(count * file->size);
    if (!file->failure && pread(file->fd, records, (gsize)length, (off_t)(first * file->size)) != length)
        file->failure = EIO;
    if (file->failure)
        memset(records, 0, (gsize)length);
}

static gboolean refill(WpRecordFile *file, Run *run) {
    run->taken = 0;
    run->held = (guint)MIN(RECORDS_A_READ, run->end - run->next);
    wp_record_file_read(file, run->next, run->held, run->records);
    run->next += run->held;
    return run->held > 0;
}

static int by_next_record(const void *left, const void *right, void *data) {
    const WpRecordFile *file = data;
    const Run *a = left;
    const Run *b = right;
    return file->compare(a->records + a->taken * file->size, b->records + b->taken * file->size);
}

static void run_free(void *run) {
    g_free(((Run *)run)->records);
    g_free(run);
}

static void open_runs(WpRecordFile *file) {
    guint64 length = file->compare ? RECORDS_A_RUN : file->count;
    file->runs = g_sequence_new(run_free);
    for (guint64 first = 0; first < file->count; first += length) {
        Run *run = g_new(Run, 1);
        *run = (Run){.next = first,
                     .end = MIN(first + length, file->count),
                     .records = g_malloc_n(RECORDS_A_READ, file->size)};
        refill(file, run);
        g_sequence_insert_sorted(file->runs, run, by_next_record, file);
    }
}

gboolean wp_record_file_next(WpRecordFile *file, void *record) {
    if (!file->runs)
        open_runs(file);
    GSequenceIter *first = g_sequence_get_begin_iter(file->runs);
    if (file->failure || g_sequence_iter_is_end(first))
        return FALSE;
    Run *run = g_sequence_get(first);
    memcpy(record, run->records + run->taken * file->size, file->size);
    if (++run->taken == run->held && !refill(file, run))
        g_sequence_remove(first);
    else if (file->compare)
        g_sequence_sort_changed(first, by_next_record, file);
    return TRUE;
}

gboolean wp_record_file_succeeded(WpRecordFile *file, GError **error) {
    return !file->failure ||
           wp_fail(error,
                   "cannot use a temporary file in %s: %s; make room there, or name another folder in TMPDIR",
                   g_get_tmp_dir(), g_strerror(file->failure));
}
