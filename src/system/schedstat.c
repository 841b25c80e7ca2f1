#include "system/schedstat.h"

#include "base/file/file.h"

#include <stdlib.h>

#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU

bool schedstat_run_delay(pid_t pid, pid_t tid, u64 *delay)
{
    g_autofree char *text = file_read_textf("/proc/%d/task/%d/schedstat", pid, tid);
    if (!text)
        return false;
    char *rest = text + strcspn(text, " ");
    *delay = strtoull(rest, &rest, 10);
    return strtoull(rest, NULL, 10) > 0; /* the number of time slices; 0 if the counts are off */
}

bool schedstat_ids_are_global(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == INITIAL_PID_NAMESPACE_INODE;
}
