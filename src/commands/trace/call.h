/* One system call. */
#pragma once

#include "events/syscalls/syscall_table.h"

enum { LAST_ERRNO = 4095 };

typedef struct {
    const Syscall *syscall; /* NULL: the thread is not in a call */
    u64 start, end;         /* 0 where it was not seen */
    u64 arguments[MOST_ARGUMENTS];
    /* Strings, and descriptors' files: untrusted GRefStrings, or NULL. */
    char *texts[MOST_ARGUMENTS];
    i64 result;
    i32 cpu;
} Call;

/* 0 if the call did not fail. */
static inline u32 call_errno(const Call *call)
{
    return call->end && call->result < 0 && call->result >= -LAST_ERRNO ? (u32)-call->result : 0;
}

static inline bool call_is_complete(const Call *call)
{
    return call->start && call->end;
}
