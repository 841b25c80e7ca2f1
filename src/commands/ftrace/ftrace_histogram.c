#include "commands/ftrace/ftrace_histogram.h"

#include "ui/table/printer.h"

enum { USUAL_BUCKETS = 22, MOST_BUCKETS = 1000, BAR_WIDTH = 46, DOUBLINGS = 10, THOUSAND = 1000 };
#define LONGEST (UINT64_C(1) << 40) /* so that no bound overflows */

/* It ends where the next one starts. */
typedef struct {
    u64 from_ns, count;
    unsigned unit; /* of its label: an index into `units` */
} Bucket;

static const struct {
    const char *name;
    u64 ns;
} units[] = {{"ns", 1}, {"us", THOUSAND}, {"ms", NS_PER_MS}, {"s", NS_PER_SECOND}};

static unsigned base_unit(const BucketOptions *options)
{
    return options->in_nanoseconds ? 0 : 1;
}

/* Each unit has the buckets from 1 to 1024. So the next unit's first starts at 1.024, and each
 * label is true. */
static void add_doubling(GArray *buckets, unsigned base)
{
    ARRAY_ADD(Bucket, buckets, .unit = base);
    for (unsigned i = 0; i + 1 < USUAL_BUCKETS; i++) {
        const unsigned unit = base + i / DOUBLINGS, power = i % DOUBLINGS;
        ARRAY_ADD(Bucket, buckets, .unit = unit,
                  .from_ns = power || unit == base ? units[unit].ns << power
                                                   : units[unit - 1].ns << DOUBLINGS);
    }
}

static bool add_even(GArray *buckets, const BucketOptions *options, GError **error)
{
    const unsigned unit = base_unit(options);
    const u64 width = options->width, least = options->least;
    if (MAX(width, MAX(least, options->most)) > LONGEST)
        return fail(error, ERROR_INVALID, "the buckets are too long");
    const u64 most = options->most ?: least + (USUAL_BUCKETS - (least ? 2 : 1)) * width;
    if (most <= least)
        return fail(error, ERROR_INVALID, "--max-latency must be above --min-latency");
    if ((most - least) / width > MOST_BUCKETS)
        return fail(error, ERROR_INVALID, "that is over %d buckets (give a larger --bucket-range)",
                    MOST_BUCKETS);
    if (least)
        ARRAY_ADD(Bucket, buckets, .unit = unit);
    for (u64 from = least; from < most + width; from += width)
        ARRAY_ADD(Bucket, buckets, .unit = unit, .from_ns = MIN(from, most) * units[unit].ns);
    return true;
}

bool ftrace_histogram_init(FtraceHistogram *histogram, const BucketOptions *options, GError **error)
{
    *histogram = (FtraceHistogram){.options = options, .buckets = ARRAY_OF(Bucket)};
    if (options->width)
        return add_even(histogram->buckets, options, error);
    add_doubling(histogram->buckets, base_unit(options));
    return !(options->least || options->most) ||
           fail(error, ERROR_INVALID, "--min-latency and --max-latency need --bucket-range");
}

void ftrace_histogram_clear(FtraceHistogram *histogram)
{
    g_clear_pointer(&histogram->buckets, g_array_unref);
}

void ftrace_histogram_add(FtraceHistogram *histogram, u64 ns)
{
    GArray *buckets = histogram->buckets;
    const size_t next = UPPER_BOUND(Bucket, from_ns, buckets->data, buckets->len, ns);
    g_array_index(buckets, Bucket, next - 1).count++;
    stats_add(&histogram->stats, ns);
}

enum { RANGE, COUNT, GRAPH, FROM, BELOW };

static void write_label(const Bucket *bucket, const Bucket *next, int digits, GString *out)
{
    const u64 ns = units[bucket->unit].ns;
    text_unsigned(out, bucket->from_ns / ns, digits);
    text_add(out, " - ");
    if (next)
        text_unsigned(out, next->from_ns / ns, digits);
    else
        text_padded(out, "...", -digits);
    g_string_append_printf(out, " %-2s", units[bucket->unit].name);
}

static void write_buckets(const FtraceHistogram *histogram, TableOutput *output)
{
    const Bucket *last = &g_array_index(histogram->buckets, Bucket, histogram->buckets->len - 1);
    int digits = 4;
    for (u64 rest = last->from_ns / units[last->unit].ns / 10000; rest; rest /= 10)
        digits++;
    const TableColumn columns[] = {
        [RANGE] = {"  DURATION", NULL, -(2 * digits + (int)strlen(" -  us")), .is_verbatim = true},
        [COUNT] = {"COUNT", NULL, 10},
        [GRAPH] = {"GRAPH                                          |", NULL, .suffix = " |"},
        [FROM] = {.key = "from_ns"},
        [BELOW] = {.key = "below_ns"},
    };
    g_autoptr(TablePrinter) printer = printer_new(
        output,
        &(TableStyle){.key = "buckets", .indent = "  ", .heading_indent = "# ", .gap = " | "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_add_column(printer, COUNT, &(TableColumn){.key = "count"});
    printer_begin(printer);
    printer_write_heading(printer);
    FOR_EACH(Bucket, bucket, histogram->buckets) {
        if (!bucket->count && histogram->options->hides_empty)
            continue;
        const Bucket *next = bucket == last ? NULL : bucket + 1;
        write_label(bucket, next, digits, printer_compose(printer, RANGE));
        printer_set_unsigned(printer, COUNT, bucket->count);
        GString *bar = printer_compose(printer, GRAPH);
        text_repeat(bar, '#', (i64)(bucket->count * BAR_WIDTH / MAX(histogram->stats.count, 1)));
        text_align(bar, 0, -BAR_WIDTH);
        printer_set_unsigned(printer, FROM, bucket->from_ns);
        if (next)
            printer_set_unsigned(printer, BELOW, next->from_ns);
        else
            printer_set_null(printer, BELOW);
        printer_write_row(printer);
    }
    printer_end(printer);
}

void ftrace_histogram_write(const FtraceHistogram *histogram, TableOutput *output)
{
    const Stats *stats = &histogram->stats;
    const u64 ns = units[base_unit(histogram->options)].ns;
    table_output_open_object(output, NULL);
    table_output_members(
        output, json_pack("{so so so so so so}", "lost_events", json_count(histogram->lost),
                          "count", json_count(stats->count), "total_ns", json_count(stats->total),
                          "mean_ns", json_count(stats_mean(stats)), "max_ns",
                          json_count(stats->most), "min_ns", json_count(stats->least)));
    write_buckets(histogram, output);
    table_output_close_object(output);
    table_output_text(output,
                      "\n# statistics  (in %s)\n"
                      "  total time: %20" PRIu64 "\n"
                      "    avg time: %20" PRIu64 "\n"
                      "    max time: %20" PRIu64 "\n"
                      "    min time: %20" PRIu64 "\n"
                      "       count: %20" PRIu64 "\n",
                      ns == 1 ? "nsec" : "usec", stats->total / ns, stats_mean(stats) / ns,
                      stats->most / ns, stats->least / ns, stats->count);
}
