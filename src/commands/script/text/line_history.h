/* The fields of `script` that depend on earlier records, which must be followed one at a time. Each
 * is of the worker's sample, and goes to its output. */
#pragma once

#include "engine/worker.h"
#include "fields/script_parts.h"

#define HISTORY_FIELDS (SHOW_MACHINE_PID | SHOW_VCPU | SHOW_SRCCODE | SHOW_METRIC)

typedef struct LineHistory LineHistory;

LineHistory *line_history_new(const Session *session);
void line_history_free(LineHistory *history);
/* Call this for every record, shown or not. */
void line_history_follow(LineHistory *history, const Worker *worker);

/* machine_pid and vcpu, which only the samples that perf injects from a guest have. */
void guest_text_write(const LineHistory *history, Worker *worker, ScriptParts shown);
/* A line of source code, unless the thread's last sample had the same. */
void source_line_write(LineHistory *history, Worker *worker);
/* A line with what `stat` would derive from the counts since the group's last sample. */
void group_metric_write(const LineHistory *history, Worker *worker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineHistory, line_history_free)
