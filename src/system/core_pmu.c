#include "system/core_pmu.h"

#include "system/cpu_list.h"

static char *read_attribute(const char *folder, const char *pmu, const char *name)
{
    g_autofree char *path = g_build_filename(folder, pmu, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

u32 core_pmu_type(const char *folder, int cpu)
{
    g_autoptr(GDir) pmus = g_dir_open(folder, 0, NULL);
    for (const char *pmu; pmus && (pmu = g_dir_read_name(pmus));) {
        /* PMUs outside the cores have a "cpumask" in place of this. */
        g_autofree char *list = read_attribute(folder, pmu, "cpus");
        g_autoptr(GArray) cpus = list ? cpu_list_parse(list, NULL) : NULL;
        g_autofree char *type =
            cpus && cpu_list_has(cpus, cpu) ? read_attribute(folder, pmu, "type") : NULL;
        if (type)
            return (u32)g_ascii_strtoull(type, NULL, 10);
    }
    return 0;
}
