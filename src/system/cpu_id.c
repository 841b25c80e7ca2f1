#include "system/cpu_id.h"

#include "base/quantity.h"
#include "system/host.h"
#include "system/sysfs.h"

#include <math.h>

#define ARM_VARIANT_AND_REVISION UINT64_C(0xf0000f)

enum { TSC_TRIAL_MICROSECONDS = 20000 };

static unsigned cpuinfo_number(const char *key)
{
    g_autofree char *text = host_property("/proc/cpuinfo", key);
    return (unsigned)g_ascii_strtoull(text ?: "", NULL, 10);
}

char *cpu_id(int cpu)
{
    if (g_getenv("PERF_CPUID"))
        return g_strdup(g_getenv("PERF_CPUID"));
    char *arm_id = sysfs_text("devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu);
    g_autofree char *vendor = arm_id ? NULL : host_property("/proc/cpuinfo", "vendor_id");
    return vendor ? g_strdup_printf("%s-%u-%X-%X", vendor, cpuinfo_number("cpu family"),
                                    cpuinfo_number("model"), cpuinfo_number("stepping"))
                  : arm_id;
}

bool cpu_id_matches(const char *pattern, const char *id)
{
    u64 first, own;
    /* An Arm id stands for that revision of a core, and all that came after. */
    if (number_parse(pattern, &first) && number_parse(id, &own))
        return !((first ^ own) & ~ARM_VARIANT_AND_REVISION) && own >= first;
    g_autofree char *whole = g_strdup_printf("^(?:%s)(?:-[[:xdigit:]]+)?$", pattern);
    return g_regex_match_simple(whole, id, 0, 0);
}

double cpu_tsc_frequency(void)
{
#if defined(__x86_64__) || defined(__i386__)
    i64 start = g_get_monotonic_time();
    u64 ticks = __builtin_ia32_rdtsc();
    g_usleep(TSC_TRIAL_MICROSECONDS);
    ticks = __builtin_ia32_rdtsc() - ticks;
    return (double)ticks * G_USEC_PER_SEC / (double)(g_get_monotonic_time() - start);
#else
    return NAN;
#endif
}
