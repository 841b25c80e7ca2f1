/* Finds where in the kernel a thread sleeps: from the kernel's part of its stack, or from /proc.
 * Names are looked up while recording, so that they need no kallsyms later. */
#pragma once

#include "perfdata/sleep_cause.h"
#include "process/frame.h"
#include "record/off_cpu/kernel_names.h"
#include "system/process.h"

typedef struct SleepSites SleepSites;

/* Frames belong to `recorded`. It borrows that and `names`. One thread at a time may use it. */
SleepSites *sleep_sites_new(const Catalog *recorded, KernelNames *names);
void sleep_sites_free(SleepSites *sites);

/* The kernel's frames of a stack, innermost first. */
typedef struct {
    const Frame *frames;
    u32 depth;
} KernelStack;

/* The names in a site last as long as `names`. */
SleepSite sleep_site_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample,
                              const u64 arguments[BLOCKED_ARGUMENTS]);
SleepSite sleep_site_of_blocked(SleepSites *sites, const BlockedThread *blocked,
                                const Sample *sample);

/* For the sample of a wake-up: whether its thread caused it, and how. */
WakerKind waker_kind_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample);
