#include "system/host.h"

#include "base/file/file.h"
#include "base/os/resources.h"

#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#define INITIAL_PID_NAMESPACE_INODE 0xEFFFFFFCU

static struct utsname system_names(void)
{
    struct utsname names;
    uname(&names);
    return names;
}

const char *host_name(void)
{
    return g_intern_string(system_names().nodename);
}

const char *host_release(void)
{
    return g_intern_string(system_names().release);
}

const char *host_machine(void)
{
    return g_intern_string(system_names().machine);
}

/* Stops at the first match, as the kernel generates /proc/cpuinfo one CPU at a time. */
char *host_property(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *line = NULL, *value = NULL;
    for (size_t room = 0; !value && getline(&line, &room, file) > 0;) {
        char *rest = line, *name = strsep(&rest, ":");
        if (rest && str_equal(g_strstrip(name), key))
            value = g_strdup(g_strstrip(rest));
    }
    free(line);
    fclose(file);
    return value;
}

i64 host_kernel_setting(const char *name, i64 otherwise)
{
    g_autofree char *text = file_read_textf("/proc/sys/kernel/%s", name);
    return text && *text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
}

i64 host_paranoia(void)
{
    enum { KERNEL_DEFAULT = 2 };
    return host_kernel_setting("perf_event_paranoid", KERNEL_DEFAULT);
}

bool host_is_capable(unsigned capability)
{
    g_autofree char *mask = host_property("/proc/self/status", "CapEff");
    return mask && g_ascii_strtoull(mask, NULL, 16) & BIT(capability);
}

bool host_is_privileged(void)
{
    return host_is_capable(CAP_PERFMON) || host_is_capable(CAP_SYS_ADMIN);
}

bool host_pids_are_global(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == INITIAL_PID_NAMESPACE_INODE;
}

unsigned host_usable_cpus(void)
{
    cpu_set_t cpus;
    const unsigned allowed = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                                 ? (unsigned)CPU_COUNT(&cpus)
                                 : g_get_num_processors();
    const unsigned quota = resources_cpu_quota();
    return MIN(allowed, quota);
}

BuildId host_kernel_build_id(void)
{
    g_autoptr(GBytes) notes = file_read_at(AT_FDCWD, "/sys/kernel/notes");
    return build_id_from_notes(bytes_view(notes), false);
}

Bytes host_vdso(void)
{
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return (Bytes){0};
    /* The section headers come last. */
    return bytes_of(image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
}
