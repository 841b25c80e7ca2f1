#include "profile/sched/sched_decoder.h"
#include "system/cpu_list.h"

/* Bits of common_flags. */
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

#define TASK_AND_RUNNING "pid", "comm", "prio", "common_pid", NULL, NULL

static const TraceSpec specs[] = {
    {"sched:sched_wakeup", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_waking", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_wakeup_new", SCHED_WAKEUP, {TASK_AND_RUNNING, "common_flags"}},
    {"sched:sched_migrate_task", SCHED_MIGRATION, {TASK_AND_RUNNING, "orig_cpu", "dest_cpu"}},
    {"sched:sched_stat_runtime", SCHED_RUNTIME, {TASK_AND_RUNNING, "runtime"}},
    {"sched:sched_switch",
     SCHED_SWITCH,
     {"prev_pid", "prev_comm", "prev_prio", "next_pid", "next_comm", "next_prio", "prev_state"}},
    {"sched:sched_process_fork",
     SCHED_FORK,
     {"child_pid", "child_comm", NULL, "parent_pid", "parent_comm"}},
    {0},
};

void sched_bind_events(const Session *session, GArray *bindings)
{
    /* sched_waking reports the same wake-ups as the first spec, and always runs in the waker. */
    const bool has_waking = session_has_tracepoint(session, "sched:sched_waking");
    trace_bind_events(has_waking ? specs + 1 : specs, session->tracepoints, bindings);
}

bool sched_is_in_interrupt(const TraceBinding *binding, Bytes raw)
{
    return trace_binding_number(binding, SLOT_VALUE, raw) & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT);
}

TaskState sched_state(const TraceBinding *binding, Bytes raw, InternTable *known)
{
    const TraceField *field = &binding->fields[SLOT_VALUE];
    const u64 number = trace_field_number(field, raw);
    TaskState *state = intern(known, &number, sizeof number);
    if (G_LIKELY(*state->letters))
        return *state;
    g_autoptr(GString) text = g_string_new(NULL);
    if (field->name)
        tracepoint_print_field(binding->tracepoint, field, raw, text);
    const bool is_named =
        text->len && strspn(text->str, G_CSET_A_2_Z G_CSET_a_2_z "|+") == text->len;
    g_strlcpy(state->letters,
              is_named                 ? text->str
              : number || !field->name ? "?"
                                       : "R",
              sizeof state->letters);
    return *state;
}
