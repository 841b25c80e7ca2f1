/* Writes a tracepoint's fields as "name: value, ...". */
#pragma once

#include "commands/trace/text/line_layout.h"
#include "events/syscalls/syscall_table.h"
#include "events/tracepoint/tracepoint.h"
#include "system/kernel_enums.h"

typedef struct {
    const LineLayout *layout;
    KernelEnums *enums; /* NULL if the events are from another kernel */
    SyscallTable *syscalls;
    u32 word_size; /* of the kernel */
} TracepointStyle;

void fields_write(const Tracepoint *tracepoint, Bytes raw, const TracepointStyle *style,
                  GString *out);
