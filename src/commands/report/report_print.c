#include "commands/report/report_print.h"

#include "base/text.h"
#include "commands/report/access_dump.h"
#include "commands/report/task_list.h"
#include "commands/report/thread_counts.h"
#include "engine/driver.h"
#include "engine/parallelism.h"
#include "profile/loaded_profile.h"
#include "ui/recording/record_counts.h"
#include "ui/report/report_csv_json.h"

/* Only the command line tells --latency from the other reasons to record switches. */
static bool was_recorded_for_latency(const Header *header)
{
    g_autoptr(GPtrArray) words = header_command_line(header);
    for (char **word = (char **)words->pdata; *word && !str_equal(*word, "--"); word++)
        if (str_equal(*word, "--latency"))
            return true;
    return false;
}

/* Output that programs read keeps its columns. */
static bool adds_latency(const ReportSettings *settings, const Session *session)
{
    const ReportOptions *report = &settings->report;
    const Header *header = session->header;
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->is_traced)
            return false;
    return was_recorded_for_latency(header) && !settings->format && !settings->layout.separator &&
           !settings->layout.is_quiet && !report->sort && !report->fields &&
           !report->memory.is_on && !session->trace && !header_has_waits(header) &&
           !(header_sample_type(header) & PERF_SAMPLE_BRANCH_STACK) &&
           parallelism_check(session, NULL);
}

static void print_rows(Invocation *invocation, const ReportSettings *settings,
                       const LoadedProfile *loaded)
{
    const Histogram *histogram = loaded->histogram;
    g_autoptr(GError) emptiness = NULL;
    if (!settings->format && !input_has_samples(loaded->profile->session, histogram, &emptiness)) {
        terminal_say("%s", emptiness->message);
        return;
    }
    g_autoptr(CallTrees) trees = loaded->query.has_graphs ? call_trees_new(histogram) : NULL;
    if (settings->format)
        report_write_csv_or_json(histogram, trees, settings->format, &invocation->terminal);
    else
        report_write_text(histogram, trees, &settings->layout, &invocation->terminal);
}

/* CSV and JSON have only the threads' counts, as they hold one kind of table. */
static bool print_with_thread_counts(Invocation *invocation, ReportSettings *settings,
                                     Session *session, GError **error)
{
    g_auto(ThreadCounts) counts;
    g_auto(LoadedProfile) loaded = {0};
    settings->report.also_visit = thread_counts_init(&counts, &loaded.filter);
    const bool is_read =
        loaded_profile_read(&loaded, session, &settings->input.filter, &settings->report, error);
    settings->report.also_visit = NULL;
    if (!is_read || !thread_counts_check(session, error))
        return false;
    if (!settings->format)
        print_rows(invocation, settings, &loaded);
    g_autoptr(GString) text = g_string_new(NULL);
    thread_counts_write(&counts, session->header, settings->has_raw_counts,
                        &(TableOutput){.format = settings->format,
                                       .out = text,
                                       .separator = settings->layout.separator});
    terminal_write(&invocation->terminal, text);
    return true;
}

bool report_print_rows(Invocation *invocation, ReportSettings *settings, Session *session,
                       GError **error)
{
    settings->report.adds_latency = adds_latency(settings, session);
    if (settings->shows_thread_counts)
        return print_with_thread_counts(invocation, settings, session, error);
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &settings->input.filter, &settings->report, error))
        return false;
    print_rows(invocation, settings, &loaded);
    return true;
}

void report_print_stats(Invocation *invocation, const ReportSettings *settings, Session *session)
{
    g_autoptr(GString) text = g_string_new(NULL);
    drive_unordered(session, &(Visitor){0});
    record_counts_write(&session->stats, session->header, settings->report.skips_empty == CHOICE_NO,
                        &(TableOutput){.format = settings->format, .out = text});
    terminal_write(&invocation->terminal, text);
}

void report_print_tasks(Invocation *invocation, const ReportSettings *settings, Session *session)
{
    g_autoptr(TaskList) tasks = task_list_read(session);
    g_autoptr(GString) text = g_string_new(NULL);
    task_list_write(
        tasks, settings->shows_mappings,
        &(TableOutput){.format = settings->format, .out = text, .terminal = &invocation->terminal});
    terminal_write(&invocation->terminal, text);
}

bool report_print_accesses(Invocation *invocation, const ReportSettings *settings, Session *session,
                           GError **error)
{
    g_auto(Filter) filter = {0};
    if (!query_check_accesses(session, error) ||
        !filter_init(&filter, &settings->input.filter, session->header, error))
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format,
                          .out = out,
                          .terminal = &invocation->terminal,
                          .separator = settings->layout.separator};
    const u64 unknown = access_dump_print(session, &filter, &settings->report.memory, &output);
    if (unknown && !invocation->is_quiet)
        terminal_say("note: left out %" PRIu64 " estimated sample%s whose address is unknown",
                     unknown, plural(unknown));
    return true;
}
