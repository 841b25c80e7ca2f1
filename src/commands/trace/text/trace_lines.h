/* Prints trace's line for a system call, a page fault or another event, and the stack below it. */
#pragma once

#include "commands/trace/syscall_tracker.h"
#include "commands/trace/text/field_text.h"
#include "ui/recording/frame_text.h"

typedef struct {
    const LineLayout *layout;
    GString *out;
    bool has_durations; /* some lines are of calls, so all keep room for a duration */
    u64 origin;         /* the time shown as 0; if it is 0, the next line sets it */

    FrameTexts *texts;
    TracepointStyle fields;
    bool swap;
    Frame *frames;
    u32 first_frame, end_frame;
} TraceLines;

/* First set the public members, which are those before `texts`. */
void trace_lines_init(TraceLines *lines, const Session *session);
void trace_lines_clear(TraceLines *lines);

/* Loads the stack to show below the next line, and returns its depth. `worker` may be NULL. */
u32 trace_lines_load_stack(TraceLines *lines, Worker *worker, bool with_kernel);

void trace_lines_write_call(TraceLines *lines, const Tracee *tracee);
void trace_lines_write_event(TraceLines *lines, const Tracee *tracee, const OtherEvent *event);
/* For a sample of a call's entry or exit. */
void trace_lines_write_sample(TraceLines *lines, const Tracee *tracee, const Worker *worker);
