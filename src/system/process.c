#include "system/process.h"

#include "base/file/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/xattr.h>

static GArray *ids_in(const char *folder)
{
    GArray *ids = ARRAY_OF(pid_t);
    g_autoptr(GPtrArray) names = file_list(AT_FDCWD, folder);
    FOR_EACH_POINTER(char, name, names) {
        pid_t id = (pid_t)strtol(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

GArray *process_ids(void)
{
    return ids_in("/proc");
}

GArray *process_thread_ids(pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    return ids_in(folder);
}

GArray *process_children(pid_t pid)
{
    GArray *children = ARRAY_OF(pid_t);
    g_autoptr(GArray) tids = process_thread_ids(pid);
    FOR_EACH(pid_t, tid, tids) {
        g_autofree char *text = file_read_textf("/proc/%d/task/%d/children", pid, *tid);
        pid_t child;
        for (char *rest = text; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            g_array_append_val(children, child);
    }
    return children;
}

GArray *process_ids_parse(const char *text, const char *kind, GError **error)
{
    g_autoptr(GArray) ids = ARRAY_OF(pid_t);
    /* pgrep puts newlines between ids, and pidof spaces. */
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\n", -1);
    for (char **word = words; *word; word++) {
        guint64 number;
        if (!**word)
            continue;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT, &number, NULL))
            return fail_null(error, ERROR_INVALID,
                             "'%s' is not a %s id (a list looks like 1234,5678)", *word, kind);
        ARRAY_ADD(pid_t, ids, (pid_t)number);
    }
    g_array_sort(ids, compare_ints);
    return ids->len ? g_steal_pointer(&ids)
                    : fail_null(error, ERROR_INVALID, "the list of %s ids is empty", kind);
}

/* Fields of a stat file, counted from the end of the comm, which may contain anything. */
enum { STATE = 1, FLAGS = 7, USER = 12, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM, START_TIME = 20 };

/* With a `tid` of 0, the fields are the whole process's. */
static GStrv stat_fields(pid_t pid, pid_t tid)
{
    g_autofree char *text = tid ? file_read_textf("/proc/%d/task/%d/stat", pid, tid)
                                : file_read_textf("/proc/%d/stat", pid);
    return g_strsplit(strrchr(text ?: "", ')') ?: "", " ", START_TIME + 2);
}

ThreadState thread_run_state(pid_t pid, pid_t tid)
{
    enum { PF_KTHREAD = 0x200000 };
    g_auto(GStrv) fields = stat_fields(pid, tid);
    if (!tid || g_strv_length(fields) <= FLAGS)
        return THREAD_UNREADABLE;
    if (strtoul(fields[FLAGS], NULL, 10) & PF_KTHREAD)
        return THREAD_OF_KERNEL;
    return *fields[STATE] == 'R' ? THREAD_RUNNABLE : THREAD_NOT_RUNNABLE;
}

bool thread_run_delay(pid_t pid, pid_t tid, u64 *delay)
{
    g_autofree char *text = file_read_textf("/proc/%d/task/%d/schedstat", pid, tid);
    if (!text)
        return false;
    char *rest = text + strcspn(text, " ");
    *delay = strtoull(rest, &rest, 10);
    return strtoull(rest, NULL, 10) > 0; /* the number of time slices; 0 if the counts are off */
}

static u64 ns_of_ticks(const char *field)
{
    return strtoull(field, NULL, 10) * (NS_PER_SECOND / (u64)sysconf(_SC_CLK_TCK));
}

u64 process_start_since_boot(pid_t pid)
{
    g_auto(GStrv) fields = stat_fields(pid, 0);
    return g_strv_length(fields) > START_TIME ? ns_of_ticks(fields[START_TIME]) : 0;
}

u64 process_started_at(pid_t pid)
{
    const u64 start = process_start_since_boot(pid);
    struct timespec now, since_boot;
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    clock_gettime(CLOCK_REALTIME, &now);
    return start ? timespec_ns(now) - timespec_ns(since_boot) + start : 0;
}

void process_add_cpu_times(pid_t pid, u64 *user, u64 *system)
{
    g_auto(GStrv) fields = stat_fields(pid, 0);
    for (guint i = USER; i <= CHILDREN_SYSTEM && i < g_strv_length(fields); i++)
        *(i == USER || i == CHILDREN_USER ? user : system) += ns_of_ticks(fields[i]);
    /* Those fields count only the children that have been waited for. */
    g_autoptr(GArray) children = process_children(pid);
    FOR_EACH(pid_t, child, children)
        process_add_cpu_times(*child, user, system);
}

/* The kernel escapes newlines in the thread's name, so the name cannot be mistaken for a key. */
static const char *value_of(const char *status, const char *key)
{
    const char *line = strstr(status, key);
    return line ? line + strlen(key) : "";
}

bool thread_status(pid_t tid, ThreadStatus *status)
{
    g_autofree char *text = file_read_textf("/proc/%d/task/%d/status", tid, tid);
    if (!text)
        return false;
    const char state = *value_of(text, "\nState:\t");
    *status = (ThreadStatus){
        .pid = (pid_t)strtol(value_of(text, "\nTgid:"), NULL, 10),
        .tid = tid,
        .parent = (pid_t)strtol(value_of(text, "\nPPid:"), NULL, 10),
        .user = (uid_t)strtoul(value_of(text, "\nUid:"), NULL, 10),
        .thread_count = (unsigned)strtoul(value_of(text, "\nThreads:"), NULL, 10),
        .has_exited = state == 'Z' || state == 'X',
        .is_asleep = state && strchr("SDTt", state),
    };
    status->inner_pid = status->pid;
    char *pids = (char *)value_of(text, "\nNStgid:");
    for (pid_t pid; (pid = (pid_t)strtol(pids, &pids, 10)) > 0;)
        status->inner_pid = pid;
    *strchrnul(text, '\n') = '\0';
    g_autofree char *comm = g_strcompress(value_of(text, "Name:\t"));
    g_strlcpy(status->comm, comm, sizeof status->comm);
    return status->pid;
}

u64 process_own_cpu_time(pid_t pid)
{
    g_auto(GStrv) fields = stat_fields(pid, 0);
    return g_strv_length(fields) > SYSTEM ? ns_of_ticks(fields[USER]) + ns_of_ticks(fields[SYSTEM])
                                          : 0;
}

u64 process_peak_memory(pid_t pid)
{
    g_autofree char *text = file_read_textf("/proc/%d/status", pid);
    return strtoull(value_of(text ?: "", "\nVmHWM:"), NULL, 10) << 10;
}

GBytes *process_read_arguments(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    return file_read_at(AT_FDCWD, path);
}

char *process_read_comm(pid_t pid)
{
    return file_read_textf("/proc/%d/comm", pid);
}

/* Reads the link, as following it could wait for a file system. */
bool process_fd_is_socket(pid_t pid, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target && g_str_has_prefix(target, "socket:");
}

/* Event loops wake themselves through a pair of Unix sockets, so those do not count. */
static bool is_network_socket(pid_t pid, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    char protocol[32] = "";
    return process_fd_is_socket(pid, fd) &&
           getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           text_matches_any(protocol, "TCP* UDP* MPTCP* SCTP* RAW* PING*");
}

Choice process_has_network_sockets(pid_t pid)
{
    enum { MOST_TRIED = 256 };
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    unsigned tried = 0;
    for (const char *name; folder && tried < MOST_TRIED && (name = g_dir_read_name(folder));
         tried++) {
        const int fd = (int)strtol(name, NULL, 10);
        if (fd > STDERR_FILENO && is_network_socket(pid, fd))
            return CHOICE_YES;
    }
    return tried ? CHOICE_NO : CHOICE_UNSET;
}

/* The file holds "running", or else the system call's number, any arguments, sp and ip. */
bool thread_read_blocked(pid_t tid, BlockedThread *blocked)
{
    g_autofree char *text = file_read_textf("/proc/%d/task/%d/syscall", tid, tid);
    g_auto(GStrv) words = g_strsplit(text ?: "", " ", -1);
    const guint count = g_strv_length(words);
    if (count < 3)
        return false;
    *blocked = (BlockedThread){.syscall = g_ascii_strtoll(words[0], NULL, 10),
                               .sp = g_ascii_strtoull(words[count - 2], NULL, 16),
                               .ip = g_ascii_strtoull(words[count - 1], NULL, 16)};
    for (guint i = 0; i < MIN(BLOCKED_ARGUMENTS, count - 3); i++)
        blocked->arguments[i] = g_ascii_strtoull(words[1 + i], NULL, 16);
    g_autofree char *wchan = file_read_textf("/proc/%d/task/%d/wchan", tid, tid);
    if (wchan && !g_ascii_isdigit(*wchan))
        g_strlcpy(blocked->wchan, wchan, sizeof blocked->wchan);
    return true;
}

/* A line is "CLOCK SECONDS NANOSECONDS". Early kernels give the clock's number. */
i64 process_clock_offset(pid_t pid)
{
    g_autofree char *text = file_read_textf("/proc/%d/timens_offsets", pid);
    char *at = text ? strchr(text, ' ') : NULL; /* the monotonic clock is the first */
    if (!at)
        return 0;
    const u64 seconds = (u64)g_ascii_strtoll(at, &at, 10);
    return (i64)(seconds * NS_PER_SECOND + g_ascii_strtoull(at, NULL, 10));
}

GBytes *process_read_memory(pid_t pid, u64 address, size_t size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    auto_fd memory = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = g_malloc(size);
    const ssize_t got = pread(memory, bytes, size, (off_t)address);
    return g_bytes_new_take(bytes, (size_t)MAX(got, 0));
}

char *process_read_maps(pid_t pid, pid_t tid)
{
    return file_read_textf("/proc/%d/task/%d/maps", pid, tid);
}

/* A line is "start-end rwxp offset major:minor inode   path". */
bool process_next_mapping(char **maps, MmapRecord *mapping)
{
    char *at = strsep(maps, "\n");
    const char *rights = at ? strchr(at, ' ') : NULL;
    if (!rights || strlen(rights) < strlen(" rwxp 0 0:0 0"))
        return false;
    *mapping = (MmapRecord){
        .protection = (rights[1] == 'r' ? PROT_READ : 0) | (rights[2] == 'w' ? PROT_WRITE : 0) |
                      (rights[3] == 'x' ? PROT_EXEC : 0),
        .flags = rights[4] == 's' ? MAP_SHARED : MAP_PRIVATE,
        .start = strtoull(at, &at, 16),
    };
    mapping->size = strtoull(at + 1, NULL, 16) - mapping->start;
    mapping->file_offset = strtoull(rights + strlen(" rwxp"), &at, 16);
    mapping->major = (u32)strtoul(at, &at, 16);
    mapping->minor = (u32)strtoul(at + (*at == ':'), &at, 16);
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    mapping->path = *at && !g_str_has_prefix(at, "[anon:") ? at : "//anon";
    return true;
}
