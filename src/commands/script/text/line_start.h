/* The start of a line of `script`: the thread, the CPU and the time. */
#pragma once

#include "base/text.h"
#include "commands/script/text/script_layout.h"
#include "engine/worker.h"

/* The start of the lines that a thread had last. */
typedef struct {
    const char *comm;
    u32 shown;
    i32 pid, tid;
    bool pads_comm;
    u8 size;
    char text[SHORT_TEXT];
} ThreadText;

/* Each worker has one. */
typedef struct {
    const ScriptLayout *layout;
    GArray *marks;                      /* TextMark */
    ThreadText threads[RECENT_THREADS]; /* by tid */
} LineStarts;

void line_start_write(LineStarts *starts, Worker *worker, const EventLayout *event);
