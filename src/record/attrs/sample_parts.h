/* Parsing and applying the options for a sample's larger parts: stacks, branches and registers. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "perfdata/event.h"

typedef struct {
    enum {
        STACKS_NONE,
        STACKS_FRAME_POINTER,
        STACKS_DWARF,
        STACKS_LBR,
        STACKS_LIVE,
        STACKS_ANY, /* whichever suits the event */
    } method;
    u64 copy_size; /* 0: the default */
    u64 max_depth; /* 0: the kernel's limit */
    bool defers;   /* the user's part is taken once, as the thread leaves the kernel */
} StackOptions;

/* "live[,SIZE]", "fp[,DEPTH][,defer]", "dwarf[,SIZE]", "lbr" or "no". */
bool stack_options_parse(StackOptions *options, const char *text, GError **error);
bool stack_options_apply(const StackOptions *options, Attr *attr, GError **error);
/* For /call-graph=no,stack-size=N/: copies the stack for the data in it, with no call chain. */
bool stack_data_apply(u64 size, Attr *attr, GError **error);

/* Whether the recorder itself unwinds the stacks of any of these Events. */
bool events_need_unwinding(const GPtrArray *events);

/* NULL unless perch knows this machine's registers. */
const Arch *host_arch(GError **error);

/* "any_call,u" and so on, as PERF_SAMPLE_BRANCH_ bits. */
bool branch_filter_parse(const char *text, u64 *mask, GError **error);

/* "ax,sp" and so on. NULL means all registers. */
bool register_list_parse(const char *text, u64 *mask, GError **error);
