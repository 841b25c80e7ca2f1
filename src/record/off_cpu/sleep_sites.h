/* Finds where in the kernel a thread sleeps: from the kernel's part of its stack, or from /proc.
 * Names are looked up while recording, so that they need no kallsyms later. */
#pragma once

#include "perfdata/sleep_cause.h"
#include "process/frame.h"
#include "system/process.h"

/* Returns a catalog with the running kernel's symbols already read. Reading them in the midst of a
 * recording would hold up its other work. */
Catalog *kernel_names_new(void);

typedef struct SleepSites SleepSites;

/* Frames belong to `recorded`. It borrows both catalogs; `kernel_names` may be NULL. One thread at
 * a time may use the result. */
SleepSites *sleep_sites_new(const Catalog *recorded, const Catalog *kernel_names);
void sleep_sites_free(SleepSites *sites);

/* The kernel's frames of a stack, innermost first. */
typedef struct {
    const Frame *frames;
    u32 depth;
} KernelStack;

/* The names in a site last as long as the process. */
SleepSite sleep_site_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample,
                              const u64 arguments[BLOCKED_ARGUMENTS]);
SleepSite sleep_site_of_blocked(SleepSites *sites, const BlockedThread *blocked,
                                const Sample *sample);

/* For the sample of a wake-up: whether its thread caused it, and how. */
WakerKind waker_kind_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample);
