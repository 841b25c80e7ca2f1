/* Under a cgroup's memory limit no allocation fails. Instead the kernel silently kills a process of
 * the cgroup, which need not be perch. */
#pragma once

/* If there is such a limit, starts a thread that ends perch with a message just before it is
 * reached. */
void memory_guard_start(void);
