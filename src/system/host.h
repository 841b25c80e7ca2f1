/* Facts about the machine that perch is running on. */
#pragma once

#include "base/build_id.h"

/* As uname gives them. The strings are interned. */
const char *host_name(void);
const char *host_release(void);
const char *host_machine(void);

/* The value of the first "key : value" line in a file such as /proc/cpuinfo, or NULL. */
char *host_property(const char *path, const char *key);
/* A number from /proc/sys/kernel. */
i64 host_kernel_setting(const char *name, i64 otherwise);
/* kernel.perf_event_paranoid. */
i64 host_paranoia(void);
/* Whether this process has one of the CAP_... capabilities. */
bool host_is_capable(unsigned capability);
/* Whether it has a capability that overrides perf_event_paranoid. */
bool host_is_privileged(void);
/* Whether it is in the initial PID namespace, whose ids tracepoints use. */
bool host_pids_are_global(void);
/* How many CPUs this process may run on. */
unsigned host_usable_cpus(void);

BuildId host_kernel_build_id(void);
/* The ELF image that the kernel maps into every process of this word size. */
Bytes host_vdso(void);
