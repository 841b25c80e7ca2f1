#include "record/host_features.h"

#include "events/pmu.h"
#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "system/cpu_id.h"
#include "system/cpu_list.h"
#include "system/host.h"
#include "system/sysfs.h"
#include "system/topology.h"

#include <unistd.h>

static void set_string(Writer *writer, Feature feature, const char *text)
{
    if (!text)
        return;
    GByteArray *payload = g_byte_array_new();
    pack_feature_string(payload, text);
    writer_set_feature(writer, feature, g_byte_array_free_to_bytes(payload));
}

static void set_command_line(Writer *writer, char *const *words)
{
    GByteArray *payload = g_byte_array_new();
    pack_u32(payload, g_strv_length((char **)words));
    for (; *words; words++)
        pack_feature_string(payload, *words);
    writer_set_feature(writer, FEATURE_COMMAND_LINE, g_byte_array_free_to_bytes(payload));
}

void host_features_add_clock(Writer *writer, i32 clock)
{
    struct timespec resolution = {0};
    clock_getres(clock, &resolution);
    const u64 resolution_ns = (u64)resolution.tv_nsec;
    const ClockData reference = {.version = 1,
                                 .clock = clock,
                                 .time_of_day = clock_now(CLOCK_REALTIME),
                                 .reading = clock_now(clock)};
    writer_set_feature(writer, FEATURE_CLOCK_RESOLUTION,
                       g_bytes_new(&resolution_ns, sizeof resolution_ns));
    writer_set_feature(writer, FEATURE_CLOCK_DATA, g_bytes_new(&reference, sizeof reference));
}

static void set_pmus(Writer *writer, const GPtrArray *pmus)
{
    GByteArray *payload = g_byte_array_new();
    pack_u32(payload, pmus->len);
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        pack_u32(payload, pmu->type);
        pack_feature_string(payload, pmu->name);
    }
    writer_set_feature(writer, FEATURE_PMU_MAPPINGS, g_byte_array_free_to_bytes(payload));
}

/* False if the PMU has no capabilities. */
static bool pack_capabilities(GByteArray *out, const Pmu *pmu)
{
    g_autoptr(GPtrArray) names = pmu_capability_names(pmu);
    if (!names->len)
        return false;
    pack_u32(out, names->len);
    FOR_EACH_POINTER(char, name, names) {
        g_autofree char *value = pmu_capability(pmu, name);
        pack_feature_string(out, name);
        pack_feature_string(out, value ?: "");
    }
    return true;
}

HostCapabilities host_capabilities(const GPtrArray *pmus)
{
    g_autoptr(GByteArray) own = g_byte_array_new();
    g_autoptr(GByteArray) others = g_byte_array_new();
    u32 count = 0;
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        if (str_equal(pmu->name, "cpu")) {
            pack_capabilities(own, pmu);
        } else if (pack_capabilities(others, pmu)) {
            pack_feature_string(others, pmu->name);
            count++;
        }
    }
    g_byte_array_prepend(others, (const u8 *)&count, sizeof count);
    return (HostCapabilities){.of_cpu = own->len ? g_bytes_new(own->data, own->len) : NULL,
                              .of_others = count ? g_bytes_new(others->data, others->len) : NULL};
}

static void set_kinds_of_core(Writer *writer, const GPtrArray *pmus, const GArray *places)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    g_autoptr(GByteArray) list = g_byte_array_new();
    FOR_EACH_POINTER(Pmu, pmu, pmus) {
        if (!pmu->is_core || !pmu->cpus)
            continue;
        g_autofree char *cpus = topology_list_text(pmu->cpus);
        pack_feature_string(list, pmu->name);
        pack_feature_string(list, cpus);
        g_ptr_array_add(kinds, pmu->cpus);
    }
    g_byte_array_prepend(list, (const u8 *)&kinds->len, sizeof(u32));
    if (kinds->len > 1)
        writer_set_feature(writer, FEATURE_HYBRID_TOPOLOGY, g_bytes_new(list->data, list->len));
    g_autoptr(GArray) caches = caches_of_host(places, kinds);
    writer_set_feature(writer, FEATURE_CACHE, topology_pack_caches(caches));
}

/* VMware may number a socket above the count of CPUs. Except for Arm and s390, perf 6.1 would then
 * read no further features. */
static void renumber_sockets_if_needed(GArray *places)
{
    g_autoptr(GArray) sockets = ARRAY_OF(int);
    FOR_EACH(CpuPlace, place, places)
        if (place->socket >= 0 && !sorted_ints_have(sockets, place->socket))
            g_array_sort(g_array_append_val(sockets, place->socket), compare_ints);
    if (!sockets->len || g_array_index(sockets, int, sockets->len - 1) <= (int)places->len ||
        g_str_has_prefix(host_machine(), "aarch64") || g_str_has_prefix(host_machine(), "s390"))
        return;
    guint rank;
    FOR_EACH(CpuPlace, place, places)
        if (g_array_binary_search(sockets, &place->socket, compare_ints, &rank))
            place->socket = (i32)rank;
}

static void set_cpus(Writer *writer, const GPtrArray *pmus)
{
    g_autoptr(GArray) places = topology_of_host();
    renumber_sockets_if_needed(places);
    u32 online = 0;
    FOR_EACH(CpuPlace, place, places)
        online += place->core >= 0;
    const u32 counts[] = {places->len, online};
    g_autofree char *id = cpu_id_as_recorded(0);
    set_string(writer, FEATURE_CPU_ID, id);
    writer_set_feature(writer, FEATURE_CPU_COUNT, g_bytes_new(counts, sizeof counts));
    writer_set_feature(writer, FEATURE_CPU_TOPOLOGY, topology_pack(places));
    set_kinds_of_core(writer, pmus, places);
}

static u64 kilobytes_in(const char *meminfo, const char *key)
{
    const char *found = strstr(meminfo ?: "", key);
    return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

static void set_nodes(Writer *writer)
{
    g_autofree char *online = sysfs_text("devices/system/node/online");
    g_autoptr(GArray) nodes = online ? cpu_list_parse(online, NULL) : NULL;
    if (!nodes)
        return;
    GByteArray *payload = g_byte_array_new();
    pack_u32(payload, nodes->len);
    FOR_EACH(int, node, nodes) {
        g_autofree char *meminfo = sysfs_text("devices/system/node/node%d/meminfo", *node);
        g_autofree char *cpus = sysfs_text("devices/system/node/node%d/cpulist", *node);
        pack_u32(payload, (u32)*node);
        pack_u64(payload, kilobytes_in(meminfo, "MemTotal:"));
        pack_u64(payload, kilobytes_in(meminfo, "MemFree:"));
        pack_feature_string(payload, cpus ?: "");
    }
    writer_set_feature(writer, FEATURE_NUMA_TOPOLOGY, g_byte_array_free_to_bytes(payload));
}

void host_features_add_usage(Writer *writer, const TargetUsage *usage)
{
    const u64 memory_kib = (u64)sysconf(_SC_PHYS_PAGES) * (u64)getpagesize() / 1024;
    writer_set_feature(writer, FEATURE_TOTAL_MEMORY, usage_pack(memory_kib, usage));
}

void host_features_add(Writer *writer, char *const *command_line, const GPtrArray *pmus)
{
    g_autofree char *processor = host_property("/proc/cpuinfo", "model name");
    set_string(writer, FEATURE_HOSTNAME, host_name());
    set_string(writer, FEATURE_OS_RELEASE, host_release());
    set_string(writer, FEATURE_VERSION, "perch " PERCH_VERSION);
    set_string(writer, FEATURE_ARCH, host_machine());
    set_string(writer, FEATURE_CPU_DESCRIPTION, processor);
    host_features_add_usage(writer, &(TargetUsage){0});
    set_command_line(writer, command_line);
    set_cpus(writer, pmus);
    set_nodes(writer);
    const HostCapabilities capabilities = host_capabilities(pmus);
    writer_set_feature(writer, FEATURE_CPU_PMU_CAPS, capabilities.of_cpu);
    writer_set_feature(writer, FEATURE_PMU_CAPS, capabilities.of_others);
    if (pmus->len)
        set_pmus(writer, pmus);
}
