#include "base/os/resources.h"

#include "base/file/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#define NO_LIMIT UINT64_MAX

struct MemoryLimits {
    char *folder;
    u64 limit;
    bool is_v1;
    MemoryLimits *next;
};

/* A line is "NUMBER:CONTROLLERS:PATH". The cgroup v2 line lists no controllers, and has every
 * controller that no v1 line has. */
static char *own_group(const char *controller, bool *is_v1)
{
    g_autofree char *text = file_read_text(AT_FDCWD, "/proc/self/cgroup");
    const char *unified = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if ((*is_v1 = line && text_list_has(controllers, ",", controller)))
            return g_strdup(line);
        if (line && !*controllers)
            unified = line;
    }
    return g_strdup(unified);
}

/* A container has only a part of the hierarchy mounted. NULL if the group is not in that part. */
static const char *path_below(const char *group, const char *root)
{
    const size_t length = str_equal(root, "/") ? 0 : strlen(root);
    return strncmp(group, root, length) == 0 && (!group[length] || group[length] == '/')
               ? group + length
               : NULL;
}

/* The folders of this process's cgroup and its ancestors, as far up as they are mounted. */
static GPtrArray *group_folders(const char *controller, bool *is_v1)
{
    enum { ROOT = 3, MOUNT_POINT, OWN_FIELDS };
    GPtrArray *folders = POINTERS_FREED_BY(g_free);
    g_autofree char *group = own_group(controller, is_v1);
    g_autofree char *mounts = group ? file_read_text(AT_FDCWD, "/proc/self/mountinfo") : NULL;
    for (char *rest = mounts, *line; !folders->len && (line = strsep(&rest, "\n"));) {
        const char *kind = strstr(line, *is_v1 ? " - cgroup " : " - cgroup2 ");
        if (!kind || (*is_v1 && !text_list_has(strrchr(kind, ' ') + 1, ",", controller)))
            continue;
        g_auto(GStrv) fields = g_strsplit(line, " ", OWN_FIELDS + 1);
        if (g_strv_length(fields) <= OWN_FIELDS)
            continue;
        g_autofree char *root = g_strcompress(fields[ROOT]);
        g_autofree char *top = g_strcompress(fields[MOUNT_POINT]);
        g_autofree char *path = g_strdup(path_below(group, root));
        for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
            *end = '\0';
            if (!str_equal(path, "/"))
                g_ptr_array_add(folders, g_strconcat(top, path, NULL));
        }
    }
    return folders;
}

/* "max", -1 and a missing file all give `otherwise`. */
static u64 number_in(const char *folder, const char *name, u64 otherwise)
{
    g_autofree char *text = file_read_textf("%s/%s", folder, name);
    return text && g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : otherwise;
}

static u64 machine_memory(void)
{
    return (u64)sysconf(_SC_PHYS_PAGES) * (u64)getpagesize();
}

MemoryLimits *memory_limits_find(void)
{
    bool is_v1 = false;
    g_autoptr(GPtrArray) folders = group_folders("memory", &is_v1);
    MemoryLimits *limits = NULL;
    FOR_EACH_POINTER(char, folder, folders) {
        /* Above memory.high nothing is killed, but each allocation is put to sleep. */
        const u64 high = is_v1 ? NO_LIMIT : number_in(folder, "memory.high", NO_LIMIT);
        const u64 most =
            number_in(folder, is_v1 ? "memory.limit_in_bytes" : "memory.max", NO_LIMIT);
        if (MIN(high, most) < machine_memory())
            limits = g_memdup2(&(MemoryLimits){.folder = g_strdup(folder),
                                               .limit = MIN(high, most),
                                               .is_v1 = is_v1,
                                               .next = limits},
                               sizeof *limits);
    }
    return limits;
}

void memory_limits_free(MemoryLimits *limits)
{
    g_clear_pointer(&limits->next, memory_limits_free);
    g_free(limits->folder);
    g_free(limits);
}

static u64 reclaimable(const MemoryLimits *group)
{
    static const char *const keys[] = {"\ninactive_file ", "\nactive_file ", "\nslab_reclaimable ",
                                       NULL};
    static const char *const v1_keys[] = {"\ntotal_inactive_file ", "\ntotal_active_file ", NULL};
    g_autofree char *text = file_read_textf("%s/memory.stat", group->folder);
    u64 sum = 0;
    for (const char *const *key = group->is_v1 ? v1_keys : keys; *key; key++) {
        const char *line = strstr(text ?: "", *key);
        sum += line ? g_ascii_strtoull(line + strlen(*key), NULL, 10) : 0;
    }
    /* cgroup v1 does not count the dentry cache separately, but it is most of the kernel memory. */
    return sum + (group->is_v1 ? number_in(group->folder, "memory.kmem.usage_in_bytes", 0) / 2 : 0);
}

static u64 swap_room(const MemoryLimits *group, u64 used)
{
    struct sysinfo machine;
    if (sysinfo(&machine) != 0 || !machine.freeswap)
        return 0;
    const char *folder = group->folder;
    /* Version 1 limits and counts the sum of memory and swap. */
    const u64 room =
        group->is_v1
            ? saturating_subtract(
                  saturating_subtract(number_in(folder, "memory.memsw.limit_in_bytes", NO_LIMIT),
                                      group->limit),
                  saturating_subtract(number_in(folder, "memory.memsw.usage_in_bytes", 0), used))
            : saturating_subtract(number_in(folder, "memory.swap.max", NO_LIMIT),
                                  number_in(folder, "memory.swap.current", 0));
    return MIN(room, (u64)machine.freeswap * machine.mem_unit);
}

u64 memory_limits_room(const MemoryLimits *limits)
{
    u64 room = NO_LIMIT;
    for (const MemoryLimits *group = limits; group; group = group->next) {
        const u64 used =
            number_in(group->folder, group->is_v1 ? "memory.usage_in_bytes" : "memory.current", 0);
        const u64 own =
            saturating_subtract(group->limit, saturating_subtract(used, reclaimable(group))) +
            swap_room(group, used);
        room = MIN(room, own);
    }
    return room;
}

u64 resources_memory(void)
{
    struct rlimit cap = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &cap);
    MemoryLimits *limits = memory_limits_find();
    const u64 room = memory_limits_room(limits);
    g_clear_pointer(&limits, memory_limits_free);
    /* A 32-bit process can count on half of its addresses, whatever the machine has. */
    return MIN(MIN(room, cap.rlim_cur), MIN(machine_memory(), (u64)G_MAXSSIZE));
}

unsigned resources_cpu_quota(void)
{
    bool is_v1 = false;
    g_autoptr(GPtrArray) folders = group_folders("cpu", &is_v1);
    u64 cpus = UINT_MAX;
    FOR_EACH_POINTER(char, folder, folders) {
        const u64 quota = number_in(folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
        if (!quota)
            continue;
        /* cpu.max is "QUOTA PERIOD". */
        g_autofree char *text =
            file_read_textf("%s/%s", folder, is_v1 ? "cpu.cfs_period_us" : "cpu.max");
        const u64 period = text ? g_ascii_strtoull(strchr(text, ' ') ?: text, NULL, 10) : 0;
        if (period)
            cpus = MIN(cpus, (quota + period - 1) / period);
    }
    return (unsigned)cpus;
}
