/* Writes what a system call's argument points at, as strace does. */
#pragma once

#include "events/syscalls/call_memory.h"
#include "events/syscalls/scalar_text.h"
#include "events/syscalls/syscall_table.h"

/* How much of a buffer, and how many elements of an array, are shown. */
enum { SHOWN_BYTES = 32, SHOWN_ELEMENTS = 32 };

typedef struct {
    const Syscall *syscall;
    const u64 *arguments;
    const CallMemory *memory;
    bool has_ended;
    i64 result;
    ValueStyle style;
    bool omits_member_names, omits_quotes;
} CallData;

/* False, with nothing written, if that memory was not copied, or the kernel did not fill it in. */
bool call_data_write(const CallData *call, u32 argument, GString *out);
