#include "commands/stat/split.h"

#include "base/text.h"
#include "commands/stat/cpu_domains.h"
#include "commands/stat/root_ports.h"
#include "system/process.h"

static ThreadStatus thread_of(const CountSet *counts, const Count *count)
{
    return count->thread < counts->threads->len
               ? g_array_index(counts->threads, ThreadStatus, count->thread)
               : (ThreadStatus){0};
}

char *split_label(const AggregationOptions *options, SplitKey row, const CountSet *counts,
                  const Count *count)
{
    const i32 *key = row.parts;
    const ThreadStatus thread = thread_of(counts, count);
    g_autofree char *comm = text_dup_printable(thread.comm);
    switch (options->split) {
    case SPLIT_CORE:
        return g_strdup_printf(CORE_LABEL, key[0], key[1], key[2]);
    case SPLIT_CACHE:
        return g_strdup_printf("S%d-D%d-L%d-ID%d", key[0], key[1], key[2], key[3]);
    case SPLIT_CLUSTER:
        return g_strdup_printf("S%d-D%d-CLS%d", key[0], key[1], key[2]);
    case SPLIT_DIE:
        return g_strdup_printf("S%d-D%d", key[0], key[1]);
    case SPLIT_SOCKET:
        return g_strdup_printf("S%d", key[0]);
    case SPLIT_NODE:
        return g_strdup_printf("N%d", key[0]);
    case SPLIT_THREAD:
        return g_strdup_printf("%s-%d", comm, thread.tid);
    case SPLIT_PORT:
        return root_port_name(&g_array_index(options->ports, RootPort, key[0]));
    default:
        return g_strdup_printf("CPU%d", key[0]);
    }
}

CpuPlace split_place_of(const AggregationOptions *options, int cpu)
{
    return options->places && (guint)cpu < options->places->len
               ? g_array_index(options->places, CpuPlace, cpu)
               : (CpuPlace){.socket = -1, .die = -1, .core = -1, .node = -1};
}

static i32 port_of(const GArray *ports, const Count *count)
{
    for (guint i = 0; ports && i < ports->len; i++) {
        const RootPort *port = &g_array_index(ports, RootPort, i);
        if (port->pmu == count->spec->pmu && port->cpu == count->cpu)
            return (i32)i;
    }
    return 0;
}

SplitKey split_key_of(const AggregationOptions *options, const CountSet *counts, const Count *count)
{
    /* What has no CPU of its own, such as the duration, goes with the first count. */
    const int cpu =
        count->cpu >= 0 ? count->cpu : MAX(g_array_index(counts->counts, Count, 0).cpu, 0);
    const CpuPlace place = split_place_of(options, cpu);
    const CpuDomain domain = options->domains && (guint)cpu < options->domains->len
                                 ? g_array_index(options->domains, CpuDomain, cpu)
                                 : (CpuDomain){.id = -1};
    const i32 keys[][4] = {
        [SPLIT_CPU] = {cpu},
        [SPLIT_CORE] = {place.socket, place.die, place.core},
        [SPLIT_CACHE] = {place.socket, place.die, domain.level, domain.id},
        [SPLIT_CLUSTER] = {place.socket, place.die, domain.id},
        [SPLIT_DIE] = {place.socket, place.die},
        [SPLIT_SOCKET] = {place.socket},
        [SPLIT_NODE] = {place.node},
        [SPLIT_THREAD] = {thread_of(counts, count).tid},
        [SPLIT_PORT] = {port_of(options->ports, count)},
    };
    SplitKey key;
    memcpy(key.parts, keys[options->split], sizeof key.parts);
    return key;
}
