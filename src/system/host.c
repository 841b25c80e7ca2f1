#include "system/host.h"

#include "base/file.h"

#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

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

/* It reads no further than it must, as the kernel composes /proc/cpuinfo one CPU at a time. */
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
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL);
    g_autofree char *text = file_read_text(AT_FDCWD, path);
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

unsigned host_usable_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (unsigned)CPU_COUNT(&cpus)
                                                         : g_get_num_processors();
}

static BuildId read_build_id(const char *notes_path)
{
    g_autoptr(GBytes) notes = file_read_at(AT_FDCWD, notes_path);
    return build_id_from_notes(bytes_view(notes), false);
}

BuildId host_kernel_build_id(void)
{
    return read_build_id("/sys/kernel/notes");
}

BuildId host_module_build_id(const char *name)
{
    g_autofree char *notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
    return read_build_id(notes);
}

static GStrv read_lines(const char *path)
{
    g_autofree char *text = file_read_text(AT_FDCWD, path);
    return g_strsplit(text ?: "", "\n", -1);
}

/* From module name to path. Names have underscores where their files may have dashes. */
static GHashTable *module_paths(void)
{
    g_autofree char *folder = g_build_filename("/lib/modules", host_release(), NULL);
    g_autofree char *index = g_build_filename(folder, "modules.dep", NULL);
    g_auto(GStrv) lines = read_lines(index);
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **line = lines; *line; line++) {
        *strchrnul(*line, ':') = '\0';
        char *name = g_path_get_basename(*line);
        *strchrnul(name, '.') = '\0';
        g_hash_table_replace(paths, g_strdelimit(name, "-", '_'),
                             g_canonicalize_filename(*line, folder));
    }
    return paths;
}

static void module_free(HostModule *module)
{
    g_free(module->name);
    g_free(module->path);
    g_free(module);
}

GPtrArray *host_modules(void)
{
    enum { NAME, SIZE, USE_COUNT, USERS, STATE, ADDRESS };

    GPtrArray *modules = POINTERS_FREED_BY(module_free);
    g_auto(GStrv) lines = read_lines("/proc/modules");
    g_autoptr(GHashTable) paths = lines[0] ? module_paths() : NULL;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        if (g_strv_length(words) <= ADDRESS)
            continue;

        HostModule module = {
            .name = g_strdup(words[NAME]),
            .path = g_strdup(g_hash_table_lookup(paths, words[NAME]))
                        ?: g_strdup_printf("[%s]", words[NAME]),
            .start = g_ascii_strtoull(words[ADDRESS], NULL, 16),
            .size = g_ascii_strtoull(words[SIZE], NULL, 10),
            .build_id = host_module_build_id(words[NAME]),
        };
        g_ptr_array_add(modules, g_memdup2(&module, sizeof module));
    }
    return modules;
}

Bytes host_vdso(void)
{
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return (Bytes){0};
    /* The section headers come last. */
    return (Bytes){(const u8 *)image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize};
}
