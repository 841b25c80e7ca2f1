/* Scans a recording a window at a time, in the background. A window of a file is split into parts
 * for the workers. A pipe, or one long zstd stream, has to be scanned by one of them. */
#pragma once

#include "base/os/thread_pool.h"
#include "engine/scan.h"

typedef struct WindowScan WindowScan;

WindowScan *window_scan_new(Reader *reader, Pool *pool, ScanOptions options);
void window_scan_free(WindowScan *window);

/* Nothing else may use the reader, or change its header, until the window is finished. */
void window_scan_start(WindowScan *window, bool stops_at_rounds);
/* Passes on the window's Scans, in the file's order. False if the records have ended. */
typedef void ScanTaker(void *context, Scan *scan);
bool window_scan_finish(WindowScan *window, ScanTaker *take, void *context);
