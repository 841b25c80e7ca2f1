/*
 * Tracks where the running kernel has code: its image, modules, BPF programs and trampolines. No
 * record reports a module, and a thread's events report only the code that the thread itself loads.
 * So the kernel's lists are also polled, and the differences become records.
 */
#pragma once

#include "perfdata/event.h"
#include "perfdata/record.h"

typedef struct KernelCode KernelCode;

typedef struct {
    bool lists_bpf;         /* and trampolines; otherwise only KSYMBOL records reveal them */
    bool gets_all_ksymbols; /* KSYMBOL records come from every CPU, whoever causes them */
} KernelCodeOptions;

/* The records that it makes have the layout of `event`. */
KernelCode *kernel_code_new(const Event *event, KernelCodeOptions options);
void kernel_code_free(KernelCode *code);

/* Appends records for all the code that is loaded now. */
void kernel_code_synthesize(const KernelCode *code, GByteArray *out);

void kernel_code_handle_ksymbol(KernelCode *code, const KsymbolRecord *symbol);

/* KSYMBOL records may have been lost, so BPF programs are polled from now on. */
void kernel_code_handle_loss(KernelCode *code);

/* Call it once a round. Appends records for the other code that was loaded or unloaded. */
void kernel_code_poll(KernelCode *code, GByteArray *out);
/* The longest that the next round should wait. */
u64 kernel_code_interval(const KernelCode *code);
