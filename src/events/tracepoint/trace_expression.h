/* An argument of a tracepoint's print format, compiled so that any thread can evaluate it. */
#pragma once

#include "base/arena.h"
#include "events/tracepoint/trace_field.h"

struct tep_event;
struct tep_print_arg;
typedef struct TraceExpression TraceExpression;

typedef struct {
    struct tep_event *event;
    Arena *arena;
    bool swap;
    unsigned long_size;
} TraceCompiler;

/* NULL for what only libtraceevent can evaluate. The result points into `argument`. */
const TraceExpression *trace_compile_number(const TraceCompiler *compiler,
                                            const struct tep_print_arg *argument);
const TraceExpression *trace_compile_text(const TraceCompiler *compiler,
                                          const struct tep_print_arg *argument);

u64 trace_evaluate_number(const TraceExpression *expression, Bytes raw);
void trace_evaluate_text(const TraceExpression *expression, Bytes raw, GString *out);
