#include "system/cpu_list.h"

#include "base/error.h"

static bool parse_cpu(char *text, guint64 *cpu)
{
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, MOST_CPUS - 1, cpu, NULL);
}

GArray *cpu_list_parse(const char *text, GError **error)
{
    g_autofree bool *listed = g_new0(bool, MOST_CPUS);
    int end = 0;
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        if (!*g_strstrip(*range))
            continue;
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first, last;
        if (!parse_cpu(ends[0], &first) || !parse_cpu(ends[1] ?: ends[0], &last) || first > last)
            return fail_null(error, ERROR_INVALID,
                             "'%s' is not a CPU or a range of CPUs (a list looks like 0,2-3)",
                             *range);
        memset(listed + first, true, last - first + 1);
        end = MAX(end, (int)last + 1);
    }
    g_autoptr(GArray) cpus = ARRAY_OF(int);
    for (int cpu = 0; cpu < end; cpu++)
        if (listed[cpu])
            g_array_append_val(cpus, cpu);
    return cpus->len ? g_steal_pointer(&cpus)
                     : fail_null(error, ERROR_INVALID, "the list of CPUs is empty");
}

GArray *cpu_list_online(GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &text, NULL, error)) {
        error_from_glib(error);
        return NULL;
    }
    return cpu_list_parse(text, error);
}

GArray *cpu_list_common(const GArray *a, const GArray *b)
{
    GArray *common = ARRAY_OF(int);
    FOR_EACH(int, cpu, a ?: b)
        if (!a || !b || sorted_ints_have(b, *cpu))
            g_array_append_val(common, *cpu);
    return common;
}
