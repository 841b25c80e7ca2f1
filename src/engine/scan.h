/* The scan of a stretch of records: cuts them into batches, counts them, and copies those that the
 * model wants. It changes nothing shared, so many can run at once. */
#pragma once

#include "engine/batch.h"
#include "events/record_stats.h"
#include "perfdata/io/reader.h"

/* The moment of a record without a time, if the scan has met no record with one. */
#define MOMENT_UNKNOWN UINT64_MAX

typedef struct {
    const Header *header;
    bool is_timed;
    u32 most_in_batch;
    u64 position; /* of the next record */
} ScanOptions;

typedef struct {
    ScanOptions options;
    u64 size; /* of the records so far */
    GArray *batches;
    GArray *changes; /* see process/pending_records.h */
    RecordStats stats;
    Batch open;
    u64 start, end; /* of a part: its offsets in the file */
} Scan;

void scan_init(Scan *scan, ScanOptions options);
void scan_clear(Scan *scan);

/* Why scan_records stops before it has `size` bytes of records, besides a change to the header. */
typedef enum { STOP_NEVER, STOP_AT_ROUND, STOP_WHERE_SPLITTABLE } ScanStop;

/* False if the records have ended. */
bool scan_records(Scan *scan, Reader *reader, u64 size, ScanStop stop);
/* Scans a whole part of a file. False if it has damage, or records that only a Reader can handle.
 */
bool scan_part(Scan *scan, Framer *part);
