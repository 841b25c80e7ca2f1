#include "commands/stat/stat_text.h"

enum { PERCENT_PER_MARK = 5 };

static void write_durations(const Aggregation *aggregation, GString *out)
{
    const double mean = aggregation->duration.mean;
    text_add(out, "       # Table of individual measurements:\n");
    FOR_EACH(double, duration, aggregation->durations) {
        g_string_append_printf(out, "%18.9f (%+.9f) ", *duration / NS_PER_SECOND,
                               (*duration - mean) / NS_PER_SECOND);
        text_repeat(out, '#',
                    1 + (i64)CLAMP(100 * (*duration / mean - 1) / PERCENT_PER_MARK, 0, 40));
        text_char(out, '\n');
    }
    text_add(out, "\n       # Final result:\n");
}

static void write_times(const StatBlock *block, const CountSet *last, GString *out)
{
    const Average *duration = &block->aggregation->duration;
    if (block->style->shows_table)
        write_durations(block->aggregation, out);
    g_string_append_printf(out, "%18.9f ", duration->mean / NS_PER_SECOND);
    if (block->is_repeated) {
        g_string_append_printf(out, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n",
                               average_error(duration) / NS_PER_SECOND,
                               duration->mean > 0 ? 100 * average_error(duration) / duration->mean
                                                  : 0);
        return;
    }
    text_add(out, "seconds time elapsed\n");
    if (last->has_usage)
        g_string_append_printf(out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
                               (double)last->user_time / NS_PER_SECOND,
                               (double)last->system_time / NS_PER_SECOND);
}

static void write_advice(const StatBlock *block, GString *out)
{
    bool has_unscheduled_group = false, lacks_kernel = false;
    FOR_EACH(CountRow, row, block->rows) {
        const EventSpec *spec = row->merged->spec;
        /* On a hybrid processor, the thread may simply not have run on that kind of core. */
        const bool is_on_one_kind =
            event_spec_is_in_core(spec) && g_str_has_prefix(spec->pmu->name, "cpu_");
        has_unscheduled_group |= spec->event.group_name && row->total->enabled > 0 &&
                                 row->total->running == 0 && !is_on_one_kind;
        lacks_kernel |= spec->was_denied_kernel && attr_is_of_scheduler(&spec->event.attr);
    }
    if (has_unscheduled_group)
        text_add(out, "A group never got its counters. Split it, or free one: sysctl "
                      "kernel.nmi_watchdog=0\n\n");
    if (lacks_kernel)
        text_add(out, "Switches and migrations happen in the kernel. To count them: sysctl "
                      "kernel.perf_event_paranoid=1\n\n");
}

void stat_text_write_report(const StatBlock *block, const char *subject, const CountSet *last,
                            TableOutput *output)
{
    GString *out = output->out;
    text_add(out, "\n Performance counter stats for ");
    text_untrusted(out, subject);
    if (block->is_repeated)
        g_string_append_printf(out, " (%u runs)", block->aggregation->durations->len);
    text_add(out, ":\n\n");
    stat_table_write(block, block->style->only_metrics, output);
    text_add(out, block->rows->len ? "\n" : "");
    write_times(block, last, out);
    text_char(out, '\n');
    write_advice(block, out);
}
