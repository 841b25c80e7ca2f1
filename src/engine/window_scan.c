#include "engine/window_scan.h"

/* These do not depend on the number of workers, so that the results cannot. A mapped part is as
 * large as a huge page, which makes it far cheaper to map. */
enum { WINDOW_SIZE = 16 << 20, COPIED_PART = 512 << 10, MAPPED_PART = 2 << 20 };
enum { UNSPLIT_WINDOW = 2 << 20, COMPRESSED_PARTS = 24, MOST_PARTS = WINDOW_SIZE / COPIED_PART };
enum { MOST_EVENTS_TO_SPLIT = 4096 }; /* each part has counts for them all */

typedef struct {
    Scan scan; /* has no batches if no start was found */
    bool is_whole;
} Part;

struct WindowScan {
    Reader *reader;
    Pool *pool;
    ScanOptions options;
    PoolJob job;
    _Atomic bool is_cancelled;
    bool may_split, has_samples;

    /* A window is either split, or the first of `parts` is all of it. */
    Framer *split;
    u64 start, part_size;
    ScanStop stop;
    Part parts[MOST_PARTS];
};

WindowScan *window_scan_new(Reader *reader, Pool *pool, ScanOptions options)
{
    WindowScan *window = g_new0(WindowScan, 1);
    window->reader = reader;
    window->pool = pool;
    window->options = options;
    window->may_split = options.is_timed && options.header->events->len <= MOST_EVENTS_TO_SPLIT;
    return window;
}

void window_scan_free(WindowScan *window)
{
    window->is_cancelled = true;
    pool_finish(window->pool, &window->job);
    for (size_t i = 0; i < window->job.count; i++)
        scan_clear(&window->parts[i].scan);
    g_free(window);
}

/* Parts start at multiples of their size, shifted to where words of the records start. */
static u64 part_start(const WindowScan *window, size_t index)
{
    const u64 first = window->start, size = window->part_size;
    return index ? (first / size + index) * size + first % sizeof(u64) : first;
}

static void scan_from(WindowScan *window, size_t index, u64 start, bool is_known_start)
{
    Part *part = &window->parts[index];
    g_auto(Framer) framer = framer_part(window->split, start, part_start(window, index + 1));
    if (!is_known_start && !framer_guess_start(&framer))
        return;
    /* Neighbours in `parts` share cache lines, so work on a copy. */
    Scan scan;
    scan_init(&scan, window->options);
    part->is_whole = scan_part(&scan, &framer);
    part->scan = scan;
}

static void scan_task(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    WindowScan *window = context;
    Part *all = window->parts;
    if (window->is_cancelled)
        return;
    if (window->split) {
        scan_from(window, index, part_start(window, index), index == 0);
    } else {
        scan_init(&all->scan, window->options);
        all->is_whole = scan_records(&all->scan, window->reader, UNSPLIT_WINDOW, window->stop);
    }
}

/* Returns how many parts there are. A compressed one should inflate to about the usual size. */
static size_t plan_parts(WindowScan *window)
{
    const Framer *framer = window->split;
    const u64 ratio = CLAMP(header_compression_ratio(window->options.header), 4, 64);
    window->start = framer->outer.offset;
    window->part_size = framer->is_compressed                 ? COPIED_PART / ratio
                        : framer->outer.kind == STREAM_MAPPED ? MAPPED_PART
                                                              : COPIED_PART;
    size_t count = framer->is_compressed ? COMPRESSED_PARTS : WINDOW_SIZE / window->part_size;
    while (part_start(window, count - 1) >= framer->outer.limit)
        count--;
    return count;
}

void window_scan_start(WindowScan *window, bool stops_at_rounds)
{
    Framer *framer = reader_framer(window->reader);
    /* Records that change the header mostly come before the first sample. */
    const bool splits =
        window->may_split && window->has_samples && framer && framer_can_split(framer);
    window->split = splits ? framer : NULL;
    window->stop = stops_at_rounds     ? STOP_AT_ROUND
                   : window->may_split ? STOP_WHERE_SPLITTABLE
                                       : STOP_NEVER;
    window->job =
        (PoolJob){.task = scan_task, .context = window, .count = splits ? plan_parts(window) : 1};
    pool_start(window->pool, &window->job);
}

static void pass_on(WindowScan *window, Scan *scan, ScanTaker *take, void *context)
{
    const u64 shift = window->options.position - scan->options.position;
    FOR_EACH(Batch, batch, scan->batches)
        batch->position += shift;
    window->options.position += scan->size;
    window->has_samples |= scan->stats.records[PERF_RECORD_SAMPLE] > 0;
    take(context, scan);
}

/* Checks each guess, and scans the part again if it was wrong. A part that is not whole is left to
 * the reader, and so is the rest of the recording. */
static void join_parts(WindowScan *window, ScanTaker *take, void *context)
{
    u64 offset = window->start;
    for (size_t i = 0; i < window->job.count && window->may_split; i++) {
        Part *part = &window->parts[i];
        if (offset >= MIN(part_start(window, i + 1), window->split->outer.limit))
            continue;
        if (!part->scan.batches || part->scan.start != offset) {
            scan_clear(&part->scan);
            scan_from(window, i, offset, true);
        }
        window->may_split = part->is_whole && part->scan.end > offset;
        if (window->may_split) {
            offset = part->scan.end;
            pass_on(window, &part->scan, take, context);
        }
    }
    framer_seek(window->split, offset);
}

bool window_scan_finish(WindowScan *window, ScanTaker *take, void *context)
{
    pool_finish(window->pool, &window->job);
    if (window->split)
        join_parts(window, take, context);
    else
        pass_on(window, &window->parts->scan, take, context);
    for (size_t i = 0; i < window->job.count; i++)
        scan_clear(&window->parts[i].scan);
    return window->split || window->parts->is_whole;
}
