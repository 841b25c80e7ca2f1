/* What the user asks of `script`'s text, and what that comes to for each event. */
#pragma once

#include "commands/script/text/script_fields.h"

#define NAME_FIELDS \
    (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE | SHOW_KERNEL_PATH)
#define BRANCH_FIELDS (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF)
#define BLOCK_FIELDS (SHOW_BRSTACKINSN | SHOW_BRSTACKINSNLEN | SHOW_BRSTACKDISASM)

typedef struct {
    ScriptFields fields;
    u64 styles; /* SHOW_LATENCY and SHOW_KERNEL_PATH, which are no fields */
    bool shown_records[RECORD_TYPE_COUNT]; /* besides samples */
    bool hides_stacks, inlines, nanoseconds, full_source_path;
    bool times_from_start, times_from_previous;
    bool disassembles;       /* wherever an instruction's bytes would be */
    Choice merges_chains;    /* the deferred ones; it does unless told not to */
    u64 most_blocks;         /* 0: all */
    const char *last_frames; /* the functions at which a stack's text ends, as typed; or NULL */
    bool splits_events;      /* each has a file of its own */
} ScriptLayout;

typedef struct {
    ScriptParts shown;
    bool is_shown, shows_stack, is_of_branches;
    GPtrArray *before_ip, *at_end; /* Field: the numbers that have no part of their own */
    char *label;                   /* the event's name, padded to the longest */
} EventLayout;

GArray *event_layouts_new(void);
/* Gives `layouts` an EventLayout for each event. Returns what must be known of addresses. */
SymbolDetail event_layouts_update(GArray *layouts, const ScriptLayout *script,
                                  const GPtrArray *events);
