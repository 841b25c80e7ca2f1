#include "system/schedstat.h"

#include "base/file/file.h"

#include <fcntl.h>
#include <stdlib.h>

#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU

/* The fields are counted from the end of the name, which may hold anything. */
enum { STATE_FIELD = 1, FLAGS_FIELD = 7, PF_KTHREAD = 0x200000 };

static char *read_thread_file(pid_t pid, pid_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, tid, name);
    return file_read_text(AT_FDCWD, path);
}

ThreadState schedstat_state(pid_t pid, pid_t tid)
{
    g_autofree char *text = read_thread_file(pid, tid, "stat");
    g_auto(GStrv) fields = g_strsplit(strrchr(text ?: "", ')') ?: "", " ", FLAGS_FIELD + 2);
    if (g_strv_length(fields) <= FLAGS_FIELD)
        return THREAD_UNREADABLE;
    if (strtoul(fields[FLAGS_FIELD], NULL, 10) & PF_KTHREAD)
        return THREAD_OF_KERNEL;
    return *fields[STATE_FIELD] == 'R' ? THREAD_RUNNABLE : THREAD_NOT_RUNNABLE;
}

bool schedstat_run_delay(pid_t pid, pid_t tid, u64 *delay)
{
    g_autofree char *text = read_thread_file(pid, tid, "schedstat");
    if (!text)
        return false;
    char *rest = text + strcspn(text, " ");
    *delay = strtoull(rest, &rest, 10);
    return strtoull(rest, NULL, 10) > 0; /* the times that it ran; 0 where the counts are off */
}

bool schedstat_ids_are_global(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == INITIAL_PID_NAMESPACE_INODE;
}
