#include "commands/stat/stored/counts_file.h"

#include "commands/stat/cpu_domains.h"
#include "events/tracepoint/tracing_data.h"
#include "perfdata/pack.h"
#include "record/host_features.h"
#include "system/process.h"
#include "system/topology.h"

enum { THREADS_IN_A_RECORD = 2048, CPUS_IN_A_RECORD = 32000 };

/* Each event's one id is its number, so that even events that were never opened have an id. */
static GPtrArray *events_for_file(const GPtrArray *specs)
{
    GPtrArray *events = POINTERS_FREED_BY(event_free);
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        Event *event = event_new(&spec->event.attr);
        event->index = events->len;
        /* A software event's group decides on which kind of core it counts. */
        event->leader = spec->event.leader;
        if (event->leader == event->index &&
            event_group_end(specs, event->index) > event->index + 1)
            event->group_name = g_strdup(spec->event.group_name ?: "");
        /* The format has no place for a cgroup. */
        event->name = g_strjoin(" ", spec->event.name, spec->cgroup, NULL);
        ARRAY_ADD(u64, event->ids, event->index + 1);
        g_ptr_array_add(events, event);
    }
    return events;
}

static void pack_threads(GByteArray *out, const GArray *threads)
{
    const ThreadStatus any = {.tid = -1};
    for (guint first = 0, total = MAX(threads->len, 1); first < total;
         first += THREADS_IN_A_RECORD) {
        const guint count = MIN(total - first, THREADS_IN_A_RECORD);
        size_t start = pack_record_start(out, RECORD_THREAD_MAP, 0);
        pack_u64(out, count);
        for (guint i = first; i < first + count; i++) {
            const ThreadStatus *thread =
                threads->len ? &g_array_index(threads, ThreadStatus, i) : &any;
            char comm[RECORDED_COMM_SIZE] = "";
            g_strlcpy(comm, thread->comm, sizeof comm);
            pack_u64(out, (u64)thread->tid);
            pack_bytes(out, comm, sizeof comm);
        }
        pack_record_end(out, start, NULL);
    }
}

static void pack_cpus(GByteArray *out, const CountSet *counts)
{
    g_autoptr(GArray) cpus = ARRAY_OF(int);
    FOR_EACH(Count, count, counts->counts)
        if (count->cpu >= 0 && !counts->threads->len)
            g_array_append_val(cpus, count->cpu);
    g_array_sort(cpus, compare_ints);
    g_autoptr(GArray) numbers = ARRAY_OF(u16);
    FOR_EACH(int, cpu, cpus)
        if ((!numbers->len || cpu[-1] != *cpu) && numbers->len < CPUS_IN_A_RECORD)
            ARRAY_ADD(u16, numbers, (u16)*cpu);
    if (!numbers->len)
        ARRAY_ADD(u16, numbers, UINT16_MAX);
    const u16 kind_and_count[] = {0, (u16)numbers->len}; /* a list, rather than a mask */
    size_t start = pack_record_start(out, RECORD_CPU_MAP, 0);
    pack_bytes(out, kind_and_count, sizeof kind_and_count);
    pack_bytes(out, numbers->data, numbers->len * sizeof(u16));
    pack_record_end(out, start, NULL);
}

static void pack_preamble(const CountsWriter *file, const CountSet *counts, GByteArray *out)
{
    FOR_EACH_POINTER(EventSpec, spec, counts->specs) {
        const Event *event = file->events->pdata[spec->event.index];
        if (spec->unit)
            pack_event_update(out, event, EVENT_UPDATE_UNIT, bytes_of_string(spec->unit));
        if (spec->scale != 1)
            pack_event_update(out, event, EVENT_UPDATE_SCALE,
                              bytes_of(&spec->scale, sizeof spec->scale));
    }
    pack_threads(out, counts->threads);
    pack_cpus(out, counts);
    size_t start = pack_record_start(out, RECORD_STAT_CONFIG, 0);
    pack_u64(out, STAT_CONFIG_COUNT);
    for (u64 tag = 0; tag < STAT_CONFIG_COUNT; tag++) {
        pack_u64(out, tag);
        pack_u64(out, file->config.of[tag]);
    }
    pack_record_end(out, start, NULL);
}

static void pack_round(const CountsWriter *file, const CountSet *counts, GByteArray *out)
{
    FOR_EACH(Count, count, counts->counts) {
        size_t start = pack_record_start(out, RECORD_STAT, 0);
        pack_u64(out, count->spec->event.index + 1);
        /* perf looks for every count on one of the run's CPUs. */
        const Count *first = (const Count *)counts->counts->data;
        pack_u32(out, (u32)(count->spec->tool && !counts->threads->len ? first->cpu : count->cpu));
        pack_u32(out, count->thread);
        pack_u64(out, count->value);
        pack_u64(out, count->enabled);
        pack_u64(out, count->running);
        pack_record_end(out, start, NULL);
    }
    const bool is_interval = file->config.of[STAT_CONFIG_INTERVAL];
    size_t start = pack_record_start(out, RECORD_STAT_ROUND, 0);
    pack_u64(out, is_interval ? STAT_ROUND_INTERVAL : STAT_ROUND_LAST);
    pack_u64(out, is_interval ? counts->clock : counts->time_on);
    pack_record_end(out, start, NULL);
}

static GBytes *pack_additions(const CountSet *counts)
{
    GByteArray *out = g_byte_array_new();
    pack_u32(out, counts->specs->len);
    FOR_EACH_POINTER(EventSpec, spec, counts->specs)
        pack_u32(out, (spec->is_gauge ? STORED_GAUGE : 0) |
                          (spec->sums_core == CHOICE_YES ? STORED_SUMS_CORE : 0));
    g_autoptr(GArray) places = counts->threads->len ? ARRAY_OF(CpuPlace) : topology_of_host();
    g_autoptr(GArray) clusters = cluster_domains_of_host(places);
    pack_u32(out, clusters->len);
    FOR_EACH(CpuDomain, cluster, clusters)
        pack_u32(out, (u32)cluster->id);
    return g_byte_array_free_to_bytes(out);
}

static bool begin_file(CountsWriter *file, const CountSet *counts, GByteArray *records,
                       GError **error)
{
    file->events = events_for_file(counts->specs);
    file->writer = writer_new(file->destination.file.fd, file->destination.form, file->events, 0);
    host_features_add(file->writer, file->command_line, file->sources->pmus);
    /* perf will not open a file that has tracepoints without their formats. */
    writer_set_feature(file->writer, FEATURE_TRACING_DATA,
                       tracing_data_collect(counts->specs, file->sources->tracefs));
    writer_set_feature(file->writer, FEATURE_STAT, pack_additions(counts));
    pack_preamble(file, counts, records);
    return writer_begin(file->writer, error);
}

bool counts_writer_add(CountsWriter *file, const CountSet *counts, GError **error)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    bool is_written = file->writer || begin_file(file, counts, records, error);
    pack_round(file, counts, records);
    if (is_written && writer_add_plain(file->writer, bytes_in(records), error) &&
        (!counts->is_last || writer_finish(file->writer, error)))
        return output_file_publish(&file->destination.file, error);
    g_prefix_error(error, "cannot write %s: ", file->destination.file.path);
    return false;
}

void counts_writer_clear(CountsWriter *file)
{
    g_clear_pointer(&file->writer, writer_free);
    g_clear_pointer(&file->events, g_ptr_array_unref);
    output_file_clear(&file->destination.file);
}
