/* The parts of a sleep's cause that a profile keeps apart. */
#pragma once

#include "perfdata/sleep_cause.h"
#include "process/thread_life.h"

/* Has no padding, so that it can be hashed. What is not known is zero. */
typedef struct {
    const ThreadLife *waker;
    struct FrameNode *waker_frames;
    u64 futex;
    u64 code_offset; /* in `code`, the binary that may have a variable at `futex` */
    u32 code;
    u16 reason;     /* a SleepReason */
    u16 waker_kind; /* a WakerKind */
    char syscall[LONGEST_SLEEP_NAME + 1], wchan[LONGEST_SLEEP_NAME + 1];
} SleepContext;
