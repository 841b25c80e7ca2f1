#include "commands/report/report_answers.h"

#include "profile/loaded_profile.h"
#include "system/process.h"
#include "ui/summary/critical_path_text.h"
#include "ui/summary/summary_text.h"
#include "ui/summary/user_locks_text.h"
#include "ui/warnings.h"

#define DEFAULT_PERCENT_LIMIT 1.0

bool report_summary(Invocation *invocation, const ReportSettings *settings, Session *session,
                    GError **error)
{
    const FilterOptions *filter = &settings->input.filter;
    const ReportOptions options = summary_options(
        loaded_profile_options_for_stacks((ReportOptions){.inlines = settings->input.inlines}),
        filter, session->header);
    g_auto(LoadedProfile) loaded = {0};
    if (!session->header->events->len)
        return input_fail_without_samples(session, error);
    if (!loaded_profile_read(&loaded, session, filter, &options, error))
        return false;
    g_autoptr(Summary) summary = summary_new(loaded.profile, &loaded.query);
    g_autoptr(GString) out = g_string_new(NULL);
    summary_write(summary,
                  &(SummaryLayout){.width = terminal_width(&invocation->terminal),
                                   .program = *invocation->command_line,
                                   .source = &settings->annotation.search},
                  &(TableOutput){.format = settings->format, .out = out});
    terminal_write(&invocation->terminal, out);
    return true;
}

static bool read_waits(LoadedProfile *loaded, const ReportSettings *settings, Session *session,
                       const FilterOptions *filter, ExtraNeeds needs, GError **error)
{
    *loaded = (LoadedProfile){0};
    needs.detail |= DETAIL_LINES;
    const ReportOptions options = loaded_profile_options_for_stacks(
        (ReportOptions){.inlines = settings->input.inlines, .wall = true, .extra_needs = needs});
    if (!query_can_show_wall(session->header))
        return fail(error, ERROR_UNSUPPORTED,
                    "--%s needs a recording of running and waiting (use perch run, or record "
                    "--off-cpu)",
                    settings->shows_locks ? "locks" : "critical-path");
    return loaded_profile_read(loaded, session, filter, &options, error) &&
           input_has_samples(session, loaded->histogram, error);
}

static HotspotPage page_for(const Invocation *invocation, const Profile *profile,
                            TableOutput *output)
{
    bool has_several = false;
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        has_several |= tally->context->pid != ((Tally *)profile->tallies->pdata[0])->context->pid;
    return (HotspotPage){.output = output,
                         .profile = profile,
                         .width = terminal_width(&invocation->terminal),
                         .ns_per_period = 1,
                         .names_processes = has_several};
}

static double percent_limit(const Invocation *invocation, const ReportSettings *settings)
{
    return invocation_has_any(invocation, "percent-limit") ? settings->report.percent_limit
                                                           : DEFAULT_PERCENT_LIMIT;
}

/* --tid is no filter here, as the path leads through other threads. */
static bool take_last_thread(FilterOptions *filter, i32 *tid, GError **error)
{
    const char *text = g_steal_pointer(&filter->tids);
    g_autoptr(GArray) tids = text ? process_ids_parse(text, "thread", error) : NULL;
    *tid = tids ? g_array_index(tids, pid_t, 0) : 0;
    return !text || (tids && (tids->len == 1 ||
                              fail(error, ERROR_INVALID, "--tid: a path ends in one thread")));
}

bool report_critical_path(Invocation *invocation, const ReportSettings *settings, Session *session,
                          GError **error)
{
    FilterOptions filter = settings->input.filter;
    i32 tid;
    if (!take_last_thread(&filter, &tid, error))
        return false;
    g_auto(LoadedProfile) loaded;
    if (!read_waits(&loaded, settings, session, &filter, CRITICAL_PATH_NEEDS, error))
        return false;
    g_autoptr(CriticalPath) path = critical_path_new(loaded.histogram, tid);
    if (!path)
        return fail(error, ERROR_NOT_FOUND,
                    "the recording has no such thread (report --sort tid lists them)");
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format, .out = out};
    const HotspotPage page = page_for(invocation, loaded.profile, &output);
    critical_path_write(path, percent_limit(invocation, settings), &page);
    terminal_write(&invocation->terminal, out);
    return true;
}

bool report_locks(Invocation *invocation, const ReportSettings *settings, Session *session,
                  GError **error)
{
    const ExtraNeeds needs = {.needs = NEEDS_SLEEP | NEEDS_LIFE | NEEDS_PID,
                              .detail = DETAIL_VARIABLES};
    g_auto(LoadedProfile) loaded;
    if (!read_waits(&loaded, settings, session, &settings->input.filter, needs, error))
        return false;
    const HistogramTable *table = loaded.histogram->tables->pdata[0];
    g_autoptr(GArray) locks = user_locks_find(loaded.profile, table->tallies);
    g_autoptr(GString) out = g_string_new(NULL);
    TableOutput output = {.format = settings->format, .out = out};
    const HotspotPage page = page_for(invocation, loaded.profile, &output);
    user_locks_write(locks, percent_limit(invocation, settings), &page);
    terminal_write(&invocation->terminal, out);
    if (!invocation->is_quiet)
        warnings_print_quality(table);
    return true;
}
