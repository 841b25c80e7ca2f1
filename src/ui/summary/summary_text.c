#include "ui/summary/summary_text.h"

#include "profile/waits/idle_threads.h"
#include "ui/summary/summary_advice.h"

#define LEAST_ROW_PERCENT 1.0

enum { MOST_ROWS = 5, ROWS_IN_JSON = 10, MOST_WARNINGS = 4, WARNING_LINES = 3 };
enum { LONGEST_PURPOSE = 42, PATH_LINES = 2, MOST_CALLS = 10, WIDEST_IN_PATH = 36 };

static u64 cpu_time(const Summary *summary)
{
    return (u64)((double)summary->running.period * summary->ns_per_period) +
           summary->unsampled_time;
}

static void write_totals(const Summary *summary, int width, GString *out)
{
    const u64 memory = summary->usage.peak_memory;
    if (!summary->thread_count && !summary->running.samples)
        return text_add(out, summary->profile->session->stats.records[PERF_RECORD_SAMPLE]
                                 ? "No samples match the filters\n"
                                 : "The recording has no samples\n");
    if (summary->command) {
        command_line_write_short(execution_command_line(summary->command), width, out);
        text_char(out, '\n');
    }
    if (summary->elapsed) {
        text_duration_in_words(out, summary->elapsed);
        text_add(out, " elapsed, ");
    }
    if (summary->ns_per_period) {
        text_duration_in_words(out, cpu_time(summary));
        text_add(out, " of CPU, ");
    } else {
        g_string_append_printf(out, "%" PRIu64 " of %s, ", summary->running.period,
                               summary->event->name);
    }
    g_string_append_printf(out, "%u thread%s", summary->thread_count,
                           plural(summary->thread_count));
    if (summary->process_count > 1)
        g_string_append_printf(out, " in %u processes", summary->process_count);
    if (memory) {
        text_decimal(g_string_append(out, ", "), (double)memory / 1e6, 1);
        text_add(out, " MB peak memory");
    }
    text_char(out, '\n');
}

static void write_verdict(const Summary *summary, int width, GString *out)
{
    const Hotspot *hotspot = summary->largest_cost;
    if (!hotspot || !summary->ns_per_period)
        return;
    text_duration_in_words(g_string_append(out, "Largest cost: "),
                           (u64)((double)summary_cost(summary, hotspot) * summary->ns_per_period));
    hotspot_write_phrase(hotspot, width - (int)strlen("Largest cost: 100.00 ms "),
                         g_string_append_c(out, ' '));
    text_char(out, '\n');
}

static void write_activity_row(TablePrinter *printer, const char *title, const u64 *times)
{
    printer_set_text(printer, ACTIVITY_COUNT, title);
    for (Activity activity = 0; activity < ACTIVITY_DEPENDENT; activity++)
        if (times[activity])
            printer_set_unsigned(printer, activity, times[activity]);
        else
            printer_set_null(printer, activity);
    printer_write_row(printer);
}

static void write_activities(const Summary *summary, const HotspotPage *page)
{
    TableOutput *output = page->output;
    g_autoptr(TablePrinter) printer = printer_new(output, &(TableStyle){.trims_lines = true});
    printer_add_column(printer, ACTIVITY_COUNT, &(TableColumn){.heading = "", .width = -11});
    for (Activity activity = 0; activity < ACTIVITY_DEPENDENT; activity++)
        printer_add_column(printer, activity,
                           &(TableColumn){.heading = activity == ACTIVITY_RUNNABLE
                                                         ? "CPU queue"
                                                         : activity_name(activity),
                                          .width = 9 - (activity == ACTIVITY_DISK),
                                          .unit = COLUMN_DURATION,
                                          .null_text = "-"});
    table_output_text(output, "\n");
    printer_write_heading(printer);
    hotspot_page_mark(page, (PageLine){.role = ROLE_TITLE});
    write_activity_row(printer, "All threads", summary->by_activity);
    if (summary->path && summary->thread_count > 1)
        write_activity_row(printer, "Crit. path", summary->path->by_activity);

    g_autoptr(GString) rest = g_string_new(NULL);
    if (summary->by_activity[ACTIVITY_DEPENDENT] > summary->elapsed / 100) {
        text_duration_in_words(rest, summary->by_activity[ACTIVITY_DEPENDENT]);
        text_add(rest, " of waiting for each other");
    }
    if (summary->idle_time)
        idle_threads_write(summary->idle_threads, g_string_append(rest, rest->len ? "; " : ""));
    if (rest->len)
        text_wrap(output->out, "Left out: ", rest->str, page->width, 2);
}

static void write_warnings(const Summary *summary, int width, GString *out)
{
    g_autoptr(GPtrArray) warnings = summary_warnings(summary);
    text_add(out, warnings->len ? "\n" : "");
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++)
        text_wrap(out, "Warning: ", warnings->pdata[i], width, WARNING_LINES);
    if (warnings->len > MOST_WARNINGS)
        g_string_append_printf(out, "Warning: and %u more, which report --summary --json lists\n",
                               warnings->len - MOST_WARNINGS);
}

/* Says where the share falls. */
static void write_calls(const Summary *summary, const bool *is_left_out, GString *out)
{
    const GArray *path = summary->hot_path;
    double shown = 100;
    for (guint i = 0; i < path->len; i++) {
        const PathCall *call = &g_array_index(path, PathCall, i);
        const double percent = percent_of(call->period, summary->running.period);
        if (is_left_out[i])
            continue;
        text_add(out, !i ? "" : is_left_out[i - 1] ? " > … > " : " > ");
        function_name_write_short(call->function->name, WIDEST_IN_PATH, out);
        if (percent < 0.8 * shown || i + 1 == path->len)
            g_string_append_printf(out, " (%.0f%%)", shown = percent);
    }
}

/* The next call to leave out, or 0: libraries' calls among themselves go before the user's own. */
static guint least_telling_call(const GArray *path, const bool *is_left_out)
{
    const PathCall *calls = (const PathCall *)path->data;
    guint first = 0;
    for (guint i = 1; i + 1 < path->len; i++) {
        if (!is_left_out[i] && !calls[i].is_own && !calls[i - 1].is_own)
            return i;
        first = first || is_left_out[i] ? first : i;
    }
    return first;
}

static void write_hot_path(const Summary *summary, const HotspotPage *page)
{
    const GArray *path = summary->hot_path;
    if (path->len < 2)
        return;
    g_autoptr(GString) calls = g_string_new(NULL);
    g_autofree bool *is_left_out = g_new0(bool, path->len);
    for (guint shown = path->len, next;; shown--) {
        if (shown <= MOST_CALLS) {
            write_calls(summary, is_left_out, g_string_truncate(calls, 0));
            if (text_width(calls->str) <= PATH_LINES * (page->width - 2) - WIDEST_IN_PATH)
                break;
        }
        if (!(next = least_telling_call(path, is_left_out)))
            break;
        is_left_out[next] = true;
    }
    table_output_text(page->output, "\nHottest path\n");
    hotspot_page_mark(page, (PageLine){.role = ROLE_TITLE});
    text_wrap(page->output->out, "  ", calls->str, page->width, PATH_LINES);
    hotspot_page_mark(page, (PageLine){.role = ROLE_PLAIN});
}

static guint count_large(const GArray *hotspots, u64 whole, bool is_of_path, guint most)
{
    guint count = 0;
    FOR_EACH(Hotspot, hotspot, hotspots)
        count += percent_of(is_of_path ? hotspot->on_path : hotspot->weight.period, whole) >=
                 LEAST_ROW_PERCENT;
    return MIN(count, most);
}

static void write_running(const Summary *summary, const HotspotPage *page, guint most)
{
    const u64 whole = summary->running.period;
    hotspot_list_write(page, &(HotspotList){.title = "Your lines, with what they call in libraries",
                                            .key = "lines",
                                            .hotspots = summary->lines,
                                            .most = count_large(summary->lines, whole, false, most),
                                            .whole = whole});
    hotspot_list_write(
        page, &(HotspotList){.title = "Functions, by their own time",
                             .key = "functions",
                             .hotspots = summary->functions,
                             .most = MAX(count_large(summary->functions, whole, false, most), 1),
                             .whole = whole});
    if (page->output->format == TABLE_TEXT)
        write_hot_path(summary, page);
}

static void write_waits(const Summary *summary, const HotspotPage *page, guint most)
{
    u64 whole = 0;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (activity != ACTIVITY_DEPENDENT || activity == summary->main_activity)
            whole += summary->by_activity[activity];
    hotspot_list_write(page, &(HotspotList){.title = "Waits, and their share of all threads' time",
                                            .key = "waits",
                                            .hotspots = summary->waits,
                                            .notes_path = summary->path,
                                            .most = most,
                                            .whole = whole});
}

static void write_processes(const Summary *summary, const HotspotPage *page, guint most)
{
    const CriticalPath *path = summary->path;
    const u64 whole = path ? path->end - path->start : summary->running.period;
    hotspot_list_write(
        page, &(HotspotList){.title = path ? "Processes on the critical path" : "Processes",
                             .key = "processes",
                             .hotspots = summary->commands,
                             .most = count_large(summary->commands, whole, path, most),
                             .whole = whole,
                             .is_of_path = path});
}

static void write_next(const Summary *summary, const char *program, int room, GString *out)
{
    g_autoptr(GArray) commands = summary_next_commands(summary, program);
    int width = 0;
    FOR_EACH(NextCommand, next, commands)
        width = MAX(width, text_width(next->command));
    const char *label = "\nNext: ";
    FOR_EACH(NextCommand, next, commands) {
        g_string_append_printf(out, "%s%s", label, next->command);
        if (width + LONGEST_PURPOSE <= room)
            g_string_append_printf(out, "%*s  # %s", width - text_width(next->command), "",
                                   next->purpose);
        text_char(out, '\n');
        label = "      ";
    }
}

static void write_text(const Summary *summary, const SummaryLayout *layout, const HotspotPage *page,
                       guint rows)
{
    GString *out = page->output->out;
    const bool mostly_runs = summary->main_activity == ACTIVITY_RUNNING;
    const guint fewer_rows = (rows + 1) / 2;
    write_totals(summary, page->width, out);
    hotspot_page_mark(page, (PageLine){.role = ROLE_PLAIN});
    write_verdict(summary, page->width, out);
    hotspot_page_mark(page, (PageLine){.role = ROLE_TITLE});
    if (summary->has_waits)
        write_activities(summary, page);
    hotspot_page_mark(page, (PageLine){.role = ROLE_PLAIN});
    write_warnings(summary, page->width, out);
    hotspot_page_mark(page, (PageLine){.role = ROLE_WARNING});
    if (summary->process_count > 1)
        write_processes(summary, page, fewer_rows);
    if (!mostly_runs)
        write_waits(summary, page, rows);
    if (mostly_runs ||
        percent_of(summary->running.period, summary->elapsed) >= 2 * LEAST_ROW_PERCENT)
        write_running(summary, page, mostly_runs ? rows : fewer_rows);
    if (mostly_runs)
        write_waits(summary, page, fewer_rows);
    if (layout->program)
        write_next(summary, layout->program, page->width, out);
}

static json_t *count_or_null(u64 count)
{
    return count ? json_count(count) : json_null();
}

static json_t *totals_to_json(const Summary *summary)
{
    const u64 memory = summary->usage.peak_memory;
    return json_pack(
        "{s:o?,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:s,s:o?,s:o?,s:o,s:o}", "command",
        summary->command ? json_untrusted(execution_command_line(summary->command)) : NULL, "event",
        json_untrusted(summary->event->name), "samples", json_count(summary->running.samples),
        "elapsed_ns", count_or_null(summary->elapsed), "cpu_ns",
        summary->ns_per_period ? json_count(cpu_time(summary)) : json_null(), "thread_count",
        json_count(summary->thread_count), "process_count", json_count(summary->process_count),
        "peak_memory_bytes", count_or_null(memory), "main_activity",
        activity_name(summary->main_activity), "thread_time_ns",
        summary->has_waits ? activities_to_json(summary->by_activity) : NULL, "critical_path_ns",
        summary->path ? activities_to_json(summary->path->by_activity) : NULL, "idle_thread_count",
        json_count(summary->idle_time ? g_hash_table_size(summary->idle_threads) : 0), "idle_ns",
        json_count(summary->idle_time));
}

static json_t *advice_to_json(const Summary *summary, const char *program)
{
    g_autoptr(GPtrArray) sentences = summary_warnings(summary);
    g_autoptr(GArray) commands = summary_next_commands(summary, program);
    json_t *path = json_array(), *warnings = json_array(), *next = json_array();
    FOR_EACH(PathCall, call, summary->hot_path)
        json_array_append_new(path, json_pack("{s:o,s:f}", "function",
                                              json_untrusted(call->function->name), "percent",
                                              percent_of(call->period, summary->running.period)));
    FOR_EACH_POINTER(char, sentence, sentences)
        json_array_append_new(warnings, json_untrusted(sentence));
    FOR_EACH(NextCommand, command, commands)
        json_array_append_new(next, json_untrusted(command->command));
    return json_pack("{s:o,s:o,s:o}", "hottest_path", path, "warnings", warnings, "next", next);
}

static void write_json(const Summary *summary, const SummaryLayout *layout, const HotspotPage *page)
{
    table_output_open_object(page->output, NULL);
    table_output_members(page->output, totals_to_json(summary));
    write_processes(summary, page, ROWS_IN_JSON);
    write_running(summary, page, ROWS_IN_JSON);
    write_waits(summary, page, ROWS_IN_JSON);
    table_output_members(page->output, advice_to_json(summary, layout->program));
    table_output_close_object(page->output);
}

void summary_write(const Summary *summary, const SummaryLayout *layout, TableOutput *output)
{
    const HotspotPage page = {.output = output,
                              .profile = summary->profile,
                              .width = layout->width,
                              .ns_per_period = summary->ns_per_period,
                              .names_processes = summary->process_count > 1,
                              .source = layout->source,
                              .lines = layout->lines};
    if (output->format == TABLE_JSON)
        return write_json(summary, layout, &page);
    for (guint rows = MOST_ROWS; rows; rows--) {
        g_string_truncate(output->out, 0);
        if (layout->lines)
            g_array_set_size(layout->lines, 0);
        write_text(summary, layout, &page, rows);
        if (text_count_lines(output->out->str) <= MOST_SUMMARY_LINES)
            break;
    }
}
