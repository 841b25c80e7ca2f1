#include "commands/sched/sched_text.h"
#include "ui/recording/task_text.h"

enum { NAME_WIDTH = 22, RULE_WIDTH = 178, BAR_WIDTH = 40, BUCKET_COUNT = 22, LINEAR_STEP = 100000 };

static const unsigned percentiles[] = {50, 95, 99};

/* The last has no end. */
static u64 bucket_start(Buckets buckets, unsigned index)
{
    return buckets == BUCKETS_LINEAR ? (u64)index * LINEAR_STEP : BIT(index) / 2 * 1000;
}

static void count_buckets(const GArray *rows, Buckets buckets, u64 *counts)
{
    FOR_EACH(LatencyRow, row, rows) {
        unsigned index = 0;
        for (guint i = 0; i < row->delay.count; i++) {
            while (index + 1 < BUCKET_COUNT &&
                   g_array_index(row->delays, u64, i) >= bucket_start(buckets, index + 1))
                index++;
            counts[index]++;
        }
    }
}

static void write_rule(int width, GString *out)
{
    text_char(out, ' ');
    text_repeat(out, '-', width);
    text_char(out, '\n');
}

static void write_histogram(const u64 *counts, Buckets buckets, GString *out)
{
    u64 total = 0, most = 1;
    unsigned end = 0;
    for (unsigned i = 0; i < BUCKET_COUNT; i++) {
        total += counts[i];
        most = MAX(most, counts[i]);
        end = counts[i] ? i + 1 : end;
    }
    text_add(out, "\n  Delay ms              |    Count |   Share |\n");
    write_rule(44 + BAR_WIDTH + 1, out);
    for (unsigned i = 0; i < end; i++) {
        text_milliseconds(out, bucket_start(buckets, i), 10);
        text_add(out, " to ");
        length_write(i + 1 < BUCKET_COUNT ? bucket_start(buckets, i + 1) : UNKNOWN_LENGTH, 9, out);
        g_string_append_printf(out, " |%9" PRIu64 " |", counts[i]);
        text_percent(out, percent_of(counts[i], total), 8);
        text_add(out, counts[i] ? " | " : " |");
        text_repeat(out, '#', (i64)((counts[i] * BAR_WIDTH + most - 1) / most));
        text_char(out, '\n');
    }
}

static void write_row(const LatencyRow *row, GString *out)
{
    text_add(out, "  ");
    const size_t start = out->len;
    g_string_append_printf(out, row->task_count > 1 ? "%s:(%d)" : "%s:%d", row->task->comm,
                           row->task_count > 1 ? (int)row->task_count : row->task->tid);
    text_align(out, start, -NAME_WIDTH);
    text_char(out, '|');
    text_milliseconds(out, row->runtime, 11);
    g_string_append_printf(out, " ms |%9" PRIu64 " | avg:", row->switches);
    const bool is_known = row->delay.count;
    length_write(is_known ? stats_mean(&row->delay) : UNKNOWN_LENGTH, 8, out);
    text_add(out, " ms | max:");
    length_write(is_known ? row->delay.most : UNKNOWN_LENGTH, 8, out);
    text_add(out, " ms | max start:");
    text_time(out, row->longest_start, 6, false);
    text_add(out, " s | max end:");
    text_time(out, row->longest_start + row->delay.most, 6, false);
    text_add(out, " s");
    for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++) {
        text_add(out, " |");
        length_write(is_known ? latency_percentile(row, percentiles[i]) : UNKNOWN_LENGTH, 8, out);
        text_add(out, " ms");
    }
    text_char(out, '\n');
}

static void write_table(const GArray *rows, GString *out)
{
    u64 runtime = 0, switches = 0;
    text_char(out, '\n');
    write_rule(RULE_WIDTH, out);
    text_add(out,
             "  Task                  |   Runtime ms  | Switches | Avg delay ms    | Max delay ms "
             "   | Max delay start           | Max delay end           |  p50 delay |  p95 delay "
             "|  p99 delay\n");
    write_rule(RULE_WIDTH, out);
    FOR_EACH(LatencyRow, row, rows) {
        write_row(row, out);
        runtime += row->runtime;
        switches += row->switches;
    }
    write_rule(RULE_WIDTH, out);
    text_add(out, "  TOTAL:                |");
    text_milliseconds(out, runtime, 11);
    g_string_append_printf(out, " ms |%9" PRIu64 " |\n", switches);
    write_rule(51, out);
}

static json_t *row_json(const LatencyRow *row)
{
    json_t *delay = NULL;
    if (row->delay.count) {
        delay = json_pack(
            "{so so so so so}", "count", json_count(row->delay.count), "total_ns",
            json_count(row->delay.total), "mean_ns", json_count(stats_mean(&row->delay)), "max_ns",
            json_count(row->delay.most), "max_start_ns", json_count(row->longest_start));
        for (size_t i = 0; i < G_N_ELEMENTS(percentiles); i++) {
            g_autofree char *key = g_strdup_printf("p%u_ns", percentiles[i]);
            json_object_set_new(delay, key, json_count(latency_percentile(row, percentiles[i])));
        }
    }
    return json_pack("{ss so? si so so so?}", "comm", row->task->comm, "tid",
                     row->task_count > 1 ? NULL : json_integer(row->task->tid), "threads",
                     (int)row->task_count, "runtime_ns", json_count(row->runtime), "switches",
                     json_count(row->switches), "delay", delay);
}

static json_t *document(const Schedule *schedule, const GArray *rows, Buckets buckets,
                        const u64 *counts)
{
    json_t *root = schedule_losses_json(schedule), *list = json_array();
    FOR_EACH(LatencyRow, row, rows)
        json_array_append_new(list, row_json(row));
    json_object_set_new(root, "rows", list);
    if (!buckets)
        return root;
    json_object_set_new(root, "histogram", list = json_array());
    for (unsigned i = 0; i < BUCKET_COUNT; i++)
        json_array_append_new(list,
                              json_pack("{so so}", "from_ns", json_count(bucket_start(buckets, i)),
                                        "count", json_count(counts[i])));
    return root;
}

bool latency_write(const SchedView *view, const LatencyOptions *options, Buckets buckets,
                   GError **error)
{
    g_autoptr(GArray) rows = latency_rows_new();
    if (!schedule_read(view->schedule, view->session, view->filter, latency_listen, rows, error))
        return false;
    latency_finish(rows, view->schedule, options);
    u64 counts[BUCKET_COUNT] = {0};
    if (buckets)
        count_buckets(rows, buckets, counts);

    g_autoptr(GString) out = g_string_new(NULL);
    if (view->is_json)
        json_text_document(out, document(view->schedule, rows, buckets, counts));
    else
        write_table(rows, out);
    if (buckets && !view->is_json)
        write_histogram(counts, buckets, out);
    terminal_write(view->terminal, out);
    return true;
}
