#include "cli/memory_guard.h"

#include "base/file/file.h"
#include "base/os/resources.h"
#include "base/os/thread.h"
#include "cli/command.h"
#include "kernel/priority.h"
#include "ui/tui/screen/screen.h"

#include <fcntl.h>

enum {
    MARGIN_PERCENT = 10, /* of the memory that is free at the start */
    LARGEST_MARGIN = 256 << 20,
    /* Faster than all the workers together can fill memory. */
    BYTES_IN_A_MICROSECOND = 16 << 10,
    SHORTEST_MICROSECONDS = 500,
    LONGEST_MICROSECONDS = 250000,
};

/* statm starts with three page counts: mapped, resident, and resident from files. */
static u64 own_memory(void)
{
    g_autofree char *text = file_read_text(AT_FDCWD, "/proc/self/statm");
    char *at = text ? strchr(text, ' ') : NULL;
    if (!at)
        return 0;
    const u64 resident = g_ascii_strtoull(at, &at, 10);
    return (resident - g_ascii_strtoull(at, NULL, 10)) * (u64)getpagesize();
}

static void *guard(void *limits)
{
    static const char text[] =
        "perch: out of memory (raise the cgroup's limit, or set PERCH_THREADS=1)\n";
    priority_shorten_slice();
    u64 room = memory_limits_room(limits);
    const u64 margin = MIN(room / 100 * MARGIN_PERCENT, LARGEST_MARGIN);
    /* If other processes filled the cgroup, ending perch would not help. */
    for (; room > margin || own_memory() <= margin; room = memory_limits_room(limits))
        g_usleep(CLAMP(room / BYTES_IN_A_MICROSECOND, SHORTEST_MICROSECONDS, LONGEST_MICROSECONDS));
    screen_restore_terminal();
    file_write_all(STDERR_FILENO, text, strlen(text));
    _exit(STATUS_FAILED);
}

void memory_guard_start(void)
{
    MemoryLimits *limits = memory_limits_find();
    pthread_t thread;
    if (limits && thread_start(&thread, guard, limits) == 0)
        pthread_detach(thread);
    else
        g_clear_pointer(&limits, memory_limits_free);
}
