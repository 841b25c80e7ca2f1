#include "commands/report/report_browser.h"

#include "base/text.h"
#include "commands/report/report_answers.h"
#include "profile/histogram_view.h"
#include "profile/loaded_profile.h"
#include "profile/stacks/row_samples.h"
#include "ui/tui/browser.h"

/* Any other option is about the table, and --wall chooses one. */
static bool asks_for_table(const Invocation *invocation, const ReportSettings *settings)
{
    FOR_EACH_POINTER(char, name, invocation->given)
        if (!text_list_has(SUMMARY_OPTIONS, " ", name))
            return true;
    const ReportOptions *report = &settings->report;
    return report->wall || report->sort || report->symbol_filter || report->memory.is_on;
}

/* What matters in tracepoints and branches is their own columns, which a summary lacks. */
static bool suits_summary(const Session *session)
{
    bool has_plain_samples = false;
    FOR_EACH_POINTER(Event, event, session->header->events) {
        const Attr *attr = &event->attr;
        if (attr_is_dummy(attr))
            continue;
        if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK && !attr_has_branch_calls(attr))
            return false;
        has_plain_samples |= attr->type != PERF_TYPE_TRACEPOINT && !event_wait_kind(event);
    }
    return has_plain_samples;
}

bool report_browse(Invocation *invocation, const ReportSettings *settings, Session *session,
                   GError **error)
{
    const FilterOptions *filter = &settings->input.filter;
    const bool summarises = choice_or(
        settings->shows_summary, !asks_for_table(invocation, settings) && suits_summary(session));
    ReportOptions options = histogram_view_options(settings->report);
    /* Idle threads are found even if they are shown at first, so that a key can hide them. */
    options.hides_idle = true;
    if (settings->samples_per_row)
        options.extra_needs = extra_needs_union(options.extra_needs, ROW_SAMPLE_NEEDS);
    if (summarises) {
        options = summary_options(options, filter, session->header);
        /* A summary is of the samples themselves, and not of their branches or accesses. */
        options.branches = CHOICE_NO;
        options.memory = (MemoryMode){0};
    }
    g_auto(LoadedProfile) loaded;
    g_autoptr(GError) emptiness = NULL;
    if (!loaded_profile_read(&loaded, session, filter, &options, error))
        return false;
    if (!input_has_samples(session, loaded.histogram, &emptiness)) {
        terminal_say("%s", emptiness->message);
        return true;
    }
    g_autoptr(Summary) summary = summarises ? summary_new(loaded.profile, &loaded.query) : NULL;
    /* The table says that nothing passes the filters. */
    if (summary && !summary->running.samples && !summary->has_waits)
        g_clear_pointer(&summary, summary_free);
    return browser_run(&(BrowserOptions){.query = &loaded.query,
                                         .profile = loaded.profile,
                                         .summary = summary,
                                         .shows_idle = !settings->report.hides_idle,
                                         .samples_per_row = settings->samples_per_row,
                                         .widths = settings->layout.widths,
                                         .annotation = &settings->annotation,
                                         .code_style = settings->code_style,
                                         .terminal = &invocation->terminal},
                       error);
}
