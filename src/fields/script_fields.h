/* What `script` prints for each event: the choices that -F makes, and the defaults. */
#pragma once

#include "perfdata/event.h"

typedef enum {
    SHOW_COMM = 1 << 0,
    SHOW_PID = 1 << 1,
    SHOW_TID = 1 << 2,
    SHOW_CPU = 1 << 3,
    SHOW_MISC = 1 << 4,
    SHOW_TIME = 1 << 5,
    SHOW_PERIOD = 1 << 6,
    SHOW_EVENT = 1 << 7,
    SHOW_TRACE = 1 << 8,
    SHOW_ADDR = 1 << 9,
    SHOW_DATA_SRC = 1 << 10,
    SHOW_WEIGHT = 1 << 11,
    SHOW_INS_LAT = 1 << 12,
    SHOW_RETIRE_LAT = 1 << 13,
    SHOW_IP = 1 << 14,
    SHOW_SYM = 1 << 15,
    SHOW_SYMOFF = 1 << 16,
    SHOW_DSO = 1 << 17,
    SHOW_DSOFF = 1 << 18,
    SHOW_SRCLINE = 1 << 19,
    SHOW_IREGS = 1 << 20,
    SHOW_UREGS = 1 << 21,
    SHOW_BRSTACK = 1 << 22,
    SHOW_BRSTACKSYM = 1 << 23,
    SHOW_BRSTACKOFF = 1 << 24,
    SHOW_PHYS_ADDR = 1 << 25,
    SHOW_DATA_PAGE_SIZE = 1 << 26,
    SHOW_CODE_PAGE_SIZE = 1 << 27,
} Shown;

typedef enum {
    KIND_HARDWARE,
    KIND_SOFTWARE,
    KIND_TRACEPOINT,
    KIND_RAW,
    KIND_BREAKPOINT,
    KIND_COUNT
} EventKind;

/* Zeroed, it gives perf's defaults. */
typedef struct {
    struct {
        bool replaces_defaults;
        Shown added, removed;
    } kinds[KIND_COUNT];
} ScriptFields;

/* Every name, with commas between. */
char *script_field_names(void);

/* Applies one -F: "[KIND:]a,b" or "[KIND:]+a,-b". */
bool script_fields_parse(ScriptFields *fields, const char *text, GError **error);

/* Fails if a field that was asked for is in none of the samples that it was asked of. */
bool script_fields_check(const ScriptFields *fields, const GPtrArray *events, GError **error);

/* 0 if the event is not to be shown at all. */
Shown script_fields_for(const ScriptFields *fields, const Attr *attr, bool shows_stacks);
