/*
 * Where the running kernel has its code: its image, modules, BPF programs and trampolines. No
 * record tells of a module, and a thread's events hear only of the code that the thread itself
 * loads. So the lists are also read again and again, and the differences become records.
 */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

typedef struct KernelCode KernelCode;

typedef struct {
    bool lists_bpf;         /* and trampolines; if not, only those that are heard of are known */
    bool gets_all_ksymbols; /* ksymbol records come from every CPU, whoever causes them */
} KernelCodeOptions;

/* Its records are such as `event` would have given. */
KernelCode *kernel_code_new(const Event *event, KernelCodeOptions options);
void kernel_code_free(KernelCode *code);

/* Records of all that is there now. */
void kernel_code_synthesize(const KernelCode *code, GByteArray *out);

/* Takes note of a record from the kernel. */
void kernel_code_handle_ksymbol(KernelCode *code, const KsymbolRecord *symbol);

/* Some of those were lost, so from now on the lists are read too. */
void kernel_code_handle_loss(KernelCode *code);

/* To be called once in each round. Adds records of what else has come or gone. */
void kernel_code_poll(KernelCode *code, GByteArray *out);
/* The longest that the next round should wait. */
u64 kernel_code_interval(const KernelCode *code);
