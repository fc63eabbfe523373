/* ingest/import/record_file.h: records of one size in a temporary file that has no name, and their sorting.
 * Errors: the first failure is kept, later calls do nothing, and wp_record_file_succeeded reports it. */
#pragma once
#include <glib.h>

typedef struct WpRecordFile WpRecordFile;

/* With `compare`, wp_record_file_next gives the records in that order; without, as they were added. */
WpRecordFile *wp_record_file_new(gsize record_size, GCompareFunc compare);
void wp_record_file_free(WpRecordFile *file);

/* Not after the first read. */
void wp_record_file_add(WpRecordFile *file, const void *record);
guint64 wp_record_file_count(const WpRecordFile *file);

gboolean wp_record_file_next(WpRecordFile *file, void *record);
/* From one without an order. */
void wp_record_file_read(WpRecordFile *file, guint64 first, guint count, void *records);

gboolean wp_record_file_succeeded(WpRecordFile *file, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRecordFile, wp_record_file_free)
