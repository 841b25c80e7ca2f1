#include "system/cpu_id.h"

#include "base/quantity.h"
#include "system/sysfs.h"

#include <math.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#define ARM_VARIANT_AND_REVISION UINT64_C(0xf0000f)

enum { TSC_TRIAL_MICROSECONDS = 20000 };

/* Uses cpuid, as older kernels sleep each time that /proc/cpuinfo is opened. */
static char *x86_id(void)
{
#if defined(__x86_64__) || defined(__i386__)
    unsigned vendor[3], signature, unused;
    __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, signature, unused, unused, unused);
    unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
    family += family == 0xf ? signature >> 20 & 0xff : 0;
    model += family >= 6 ? signature >> 12 & 0xf0 : 0;
    return g_strdup_printf("%.12s-%u-%X-%X", (const char *)vendor, family, model, signature & 0xf);
#else
    return NULL;
#endif
}

char *cpu_id(int cpu)
{
    return g_strdup(g_getenv("PERF_CPUID"))
               ?: sysfs_text("devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu)
                      ?: x86_id();
}

char *cpu_id_as_recorded(int cpu)
{
    enum { VENDOR, FAMILY, MODEL, STEPPING, PART_COUNT };
    g_autofree char *id = cpu_id(cpu);
    g_auto(GStrv) parts = g_strsplit(id ?: "", "-", -1);
    if (g_strv_length(parts) != PART_COUNT)
        return g_steal_pointer(&id);
    return g_strdup_printf("%s,%s,%" PRIu64 ",%" PRIu64, parts[VENDOR], parts[FAMILY],
                           g_ascii_strtoull(parts[MODEL], NULL, 16),
                           g_ascii_strtoull(parts[STEPPING], NULL, 16));
}

bool cpu_id_matches(const char *pattern, const char *id)
{
    u64 first, own;
    /* An Arm pattern matches that revision of a core, and all later ones. */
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
