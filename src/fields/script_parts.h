/* The parts of a line of `script` that have a layout of their own, which is perf's. */
#pragma once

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
    SHOW_IP = 1 << 11,
    SHOW_SYM = 1 << 12,
    SHOW_SYMOFF = 1 << 13,
    SHOW_DSO = 1 << 14,
    SHOW_DSOFF = 1 << 15,
    SHOW_SRCLINE = 1 << 16,
    SHOW_IREGS = 1 << 17,
    SHOW_UREGS = 1 << 18,
    SHOW_BRSTACK = 1 << 19,
    SHOW_BRSTACKSYM = 1 << 20,
    SHOW_BRSTACKOFF = 1 << 21,
} ScriptParts;
