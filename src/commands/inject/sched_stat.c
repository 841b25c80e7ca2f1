#include "commands/inject/sched_stat.h"

#include "base/error.h"
#include "events/tracepoint/trace_binding.h"
#include "perfdata/pack.h"

enum { SWITCH = 1, DELAY, EXIT };
enum { THREAD, NANOSECONDS };

static const TraceSpec specs[] = {
    {"sched:sched_switch", SWITCH, {"prev_pid"}},
    {"sched:sched_stat_sleep", DELAY, {"pid", "delay"}},
    {"sched:sched_stat_blocked", DELAY, {"pid", "delay"}},
    {"sched:sched_stat_iowait", DELAY, {"pid", "delay"}},
    {"sched:sched_stat_wait", DELAY, {"pid", "delay"}},
    {"sched:sched_process_exit", EXIT, {"pid"}},
    {0},
};

typedef struct {
    SampleLayout layout;
    size_t size;
    u8 bytes[];
} LastSwitch;

struct SchedStat {
    GArray *bindings;
    GHashTable *switches; /* LastSwitch, by thread */
    u64 unmatched;
};

SchedStat *sched_stat_new(const Session *session, GError **error)
{
    g_autoptr(SchedStat) merger = g_new(SchedStat, 1);
    *merger = (SchedStat){.bindings = ARRAY_OF(TraceBinding),
                          .switches = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    trace_bind_events(specs, session->tracepoints, merger->bindings);
    u64 kinds = 0;
    FOR_EACH(TraceBinding, binding, merger->bindings)
        kinds |= BIT(binding->kind);
    if (kinds & BIT(SWITCH) && kinds & BIT(DELAY))
        return g_steal_pointer(&merger);
    return fail_null(error, ERROR_UNSUPPORTED,
                     "--sched-stat needs the events sched:sched_switch and sched:sched_stat_sleep "
                     "('perch record --off-cpu' shows the same without inject)");
}

void sched_stat_free(SchedStat *merger)
{
    g_array_unref(merger->bindings);
    g_hash_table_unref(merger->switches);
    g_free(merger);
}

static void keep_switch(const SchedStat *merger, void *thread, const Attr *stored, const u8 *record,
                        size_t size)
{
    LastSwitch *last = g_malloc(sizeof *last + size);
    last->layout = sample_layout(stored->sample_type);
    last->size = size;
    memcpy(last->bytes, record, size);
    g_hash_table_insert(merger->switches, thread, last);
}

static void pack_delay(LastSwitch *last, u64 time, u64 delay, GByteArray *out)
{
    if (last->layout.time)
        memcpy(last->bytes + last->layout.time, &time, sizeof time);
    if (last->layout.period)
        memcpy(last->bytes + last->layout.period, &delay, sizeof delay);
    pack_bytes(out, last->bytes, last->size);
}

void sched_stat_merge(SchedStat *merger, const Worker *worker, const Attr *stored, GByteArray *out,
                      guint start)
{
    const TraceBinding *binding =
        &g_array_index(merger->bindings, TraceBinding, worker->event->index);
    const Sample *sample = &worker->sample;
    if (!binding->kind)
        return;
    void *thread = GUINT_TO_POINTER((u32)trace_binding_number(binding, THREAD, sample->raw));
    if (binding->kind == SWITCH)
        keep_switch(merger, thread, stored, out->data + start, out->len - start);
    g_byte_array_set_size(out, start);
    LastSwitch *last = g_hash_table_lookup(merger->switches, thread);
    if (binding->kind == EXIT)
        g_hash_table_remove(merger->switches, thread);
    else if (binding->kind == DELAY && last)
        pack_delay(last, sample->time, trace_binding_number(binding, NANOSECONDS, sample->raw),
                   out);
    else
        merger->unmatched += binding->kind == DELAY;
}

u64 sched_stat_unmatched(const SchedStat *merger)
{
    return merger->unmatched;
}
