/* Runs `trace` over a session: selects the calls and other events, adds them to the summary, and
 * hands both to the printing. */
#pragma once

#include "commands/trace/syscall_filter.h"
#include "commands/trace/text/call_summary_text.h"
#include "commands/trace/text/trace_lines.h"

typedef struct {
    /* What to show. */
    SyscallFilter calls;
    GPtrArray *events; /* shell patterns for the other events; NULL: all */
    bool hides_calls, only_failures;
    u64 least_duration;
    u64 most_lines; /* 0: no limit */
    /* Not the session's, as calls must be followed while they are not shown. */
    EventSwitchOptions event_switch;
    GArray *pids, *tids; /* int, ascending; NULL: any */

    /* How to show it. */
    bool shows_lines, shows_summary;
    SummaryMode summary_mode;
    bool shows_samples, shows_tool_stats;
    LineLayout lines;
    bool shows_kernel_stacks; /* of calls; other events always have them */
    u64 least_frames;
    CallSummaryLayout summary;
} TraceOptions;

bool trace_run(Session *session, const TrackerOptions *tracker, const TraceOptions *options,
               Terminal *terminal, GError **error);
