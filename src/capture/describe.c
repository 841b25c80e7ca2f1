#include "capture/describe.h"

#include "event/pmu.h"
#include "format/packing.h"
#include "kernel/clock.h"
#include "system/cpu_id.h"
#include "system/cpu_list.h"
#include "system/host.h"
#include "system/sysfs.h"

#include <unistd.h>

static void set_string(Writer *writer, Feature feature, const char *text)
{
    if (!text)
        return;
    GByteArray *payload = g_byte_array_new();
    pack_feature_string(payload, text);
    writer_set_feature(writer, feature, g_byte_array_free_to_bytes(payload));
}

void describe_cpu_id(Writer *writer)
{
    g_autofree char *id = cpu_id(0);
    set_string(writer, FEATURE_CPU_ID, id ?: "");
}

static void set_command_line(Writer *writer, char *const *words)
{
    GByteArray *payload = g_byte_array_new();
    pack_u32(payload, g_strv_length((char **)words));
    for (; *words; words++)
        pack_feature_string(payload, *words);
    writer_set_feature(writer, FEATURE_COMMAND_LINE, g_byte_array_free_to_bytes(payload));
}

void describe_clock(Writer *writer, i32 clock)
{
    struct timespec resolution = {0};
    clock_getres(clock, &resolution);
    const u64 resolution_ns = (u64)resolution.tv_nsec;
    const struct {
        u32 version, clock;
        u64 time_of_day, reading;
    } reference = {1, (u32)clock, clock_now(CLOCK_REALTIME), clock_now(clock)};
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

void describe_host(Writer *writer, char *const *command_line, const GPtrArray *pmus)
{
    g_autofree char *processor = host_property("/proc/cpuinfo", "model name");
    const u32 cpus[] = {(u32)sysconf(_SC_NPROCESSORS_CONF), (u32)sysconf(_SC_NPROCESSORS_ONLN)};
    const u64 memory_kib = (u64)sysconf(_SC_PHYS_PAGES) * (u64)getpagesize() / 1024;

    set_string(writer, FEATURE_HOSTNAME, host_name());
    set_string(writer, FEATURE_OS_RELEASE, host_release());
    set_string(writer, FEATURE_VERSION, "perch " PERCH_VERSION);
    set_string(writer, FEATURE_ARCH, host_machine());
    set_string(writer, FEATURE_CPU_DESCRIPTION, processor);
    writer_set_feature(writer, FEATURE_CPU_COUNT, g_bytes_new(cpus, sizeof cpus));
    writer_set_feature(writer, FEATURE_TOTAL_MEMORY, g_bytes_new(&memory_kib, sizeof memory_kib));
    set_command_line(writer, command_line);
    set_nodes(writer);
    if (pmus->len)
        set_pmus(writer, pmus);
}
