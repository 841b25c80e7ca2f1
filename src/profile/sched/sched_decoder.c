#include "profile/sched/sched_decoder.h"
#include "system/cpu_list.h"

/* Of common_flags. */
enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10 };

bool sched_has_switches(const Session *session)
{
    const u64 needed = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
    return session_has_tracepoint(session, "sched:sched_switch") &&
           (header_sample_type(session->header) & needed) == needed;
}

guint sched_cpu_count(const Session *session)
{
    Cursor counts = header_feature(session->header, FEATURE_CPU_COUNT);
    const u32 count = cursor_u32(&counts);
    return count <= MOST_CPUS ? count : 0;
}

static TaskFields task_fields(const Tracepoint *tracepoint, const char *prefix)
{
    g_autofree char *tid = g_strconcat(prefix, "pid", NULL);
    g_autofree char *comm = g_strconcat(prefix, "comm", NULL);
    g_autofree char *priority = g_strconcat(prefix, "prio", NULL);
    return (TaskFields){tracepoint_field(tracepoint, tid), tracepoint_field(tracepoint, comm),
                        tracepoint_field(tracepoint, priority)};
}

static SchedFormat format_of(const Tracepoint *tracepoint, bool has_waking)
{
    static const struct {
        const char *name;
        SchedKind kind;
        const char *task, *other; /* how their fields' names start */
    } known[] = {
        {"sched:sched_switch", SCHED_SWITCH, "prev_", "next_"},
        {"sched:sched_waking", SCHED_WAKEUP, "", "common_"},
        {"sched:sched_wakeup", SCHED_WAKEUP, "", "common_"},
        {"sched:sched_wakeup_new", SCHED_WAKEUP, "", "common_"},
        {"sched:sched_migrate_task", SCHED_MIGRATION, "", "common_"},
        {"sched:sched_stat_runtime", SCHED_RUNTIME, "", "common_"},
        {"sched:sched_process_fork", SCHED_FORK, "child_", "parent_"},
    };
    /* These two tell of the same thing, but only sched_waking always runs in the waker. */
    if (!tracepoint || (has_waking && str_equal(tracepoint->name, "sched:sched_wakeup")))
        return (SchedFormat){0};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (str_equal(tracepoint->name, known[i].name))
            return (SchedFormat){
                known[i].kind,
                tracepoint,
                task_fields(tracepoint, known[i].task),
                task_fields(tracepoint, known[i].other),

                .context = tracepoint_field(tracepoint, "common_flags"),
                .state = tracepoint_field(tracepoint, "prev_state"),
                .runtime = tracepoint_field(tracepoint, "runtime"),
                .from = tracepoint_field(tracepoint, "orig_cpu"),
                .to = tracepoint_field(tracepoint, "dest_cpu"),
            };
    return (SchedFormat){0};
}

GArray *sched_formats_new(const Session *session)
{
    const bool has_waking = session_has_tracepoint(session, "sched:sched_waking");
    GArray *formats = ARRAY_OF(SchedFormat);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(Tracepoint, tracepoint, session->tracepoints) {
        /* A tracepoint that was recorded twice tells of everything twice. */
        const SchedFormat format =
            format_of(g_hash_table_add(seen, tracepoint) ? tracepoint : NULL, has_waking);
        g_array_append_val(formats, format);
    }
    return formats;
}

bool sched_is_in_interrupt(const SchedFormat *format, Bytes raw)
{
    return trace_field_number(&format->context, raw) & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT);
}

TaskState sched_state(const SchedFormat *format, Bytes raw, InternTable *known)
{
    const u64 number = trace_field_number(&format->state, raw);
    TaskState *state = intern(known, &number, sizeof number);
    if (G_LIKELY(*state->letters))
        return *state;
    g_autoptr(GString) text = g_string_new(NULL);
    if (format->state.name)
        tracepoint_print_field(format->tracepoint, &format->state, raw, text);
    const bool is_named =
        text->len && strspn(text->str, G_CSET_A_2_Z G_CSET_a_2_z "|+") == text->len;
    g_strlcpy(state->letters,
              is_named                        ? text->str
              : number || !format->state.name ? "?"
                                              : "R",
              sizeof state->letters);
    return *state;
}
