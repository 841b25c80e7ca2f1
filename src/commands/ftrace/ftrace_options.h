/* The options of ftrace's subcommands. */
#pragma once

#include "cli/shared_options/format_options.h"
#include "kernel/target/measurement.h"

/* The words of --graph-opts and --func-opts that take no number. */
enum {
    FTRACE_ARGUMENTS = 1 << 0,
    FTRACE_RETURN_VALUES = 1 << 1,
    FTRACE_IN_HEX = 1 << 2,
    FTRACE_RETURN_ADDRESSES = 1 << 3,
    FTRACE_NO_SLEEP_TIME = 1 << 4,
    FTRACE_NO_INTERRUPTS = 1 << 5,
    FTRACE_VERBOSE = 1 << 6,
    FTRACE_TAILS = 1 << 7,
    FTRACE_STACKS = 1 << 8,
    FTRACE_INTERRUPT_STATE = 1 << 9,
};

typedef struct {
    MeasurementOptions measurement;
    const char *tracer;
    bool reads_text; /* the kernel formats the events, so its options for that matter */
    bool inherits;
    GPtrArray *functions, *excluded, *graph_roots, *graph_excluded; /* globs */
    u64 flags, depth, threshold_us;
    u64 buffer_size, delay_ms;
    TableFormat format;
} FtraceOptions;

/* Over an FtraceOptions: what all subcommands take, and what those with many functions do. */
extern const Option ftrace_run_options[], ftrace_filter_options[];

/* Their target is the whole FtraceOptions. The second takes only the words that affect times. */
OptionParser option_graph_words, option_graph_timing_words, option_function_words;
OptionParser option_function_glob; /* GPtrArray * */

FtraceOptions ftrace_options_new(const char *tracer);
void ftrace_options_clear(FtraceOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FtraceOptions, ftrace_options_clear)
