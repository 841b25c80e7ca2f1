/* Under a cgroup's limit no allocation fails. The kernel kills a process instead, without a word,
 * and it may pick another one of the group. */
#pragma once

/* If there is such a limit, starts a thread that ends perch with a message just short of it. */
void memory_guard_start(void);
