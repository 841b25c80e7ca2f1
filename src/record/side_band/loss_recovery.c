#include "record/side_band/loss_recovery.h"

#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "perfdata/sample.h"
#include "record/side_band/synthesize.h"

#define NO_GAP UINT64_MAX

struct LossRecovery {
    const Header *header;
    const Event *first;
    TargetProcesses *targets;
    u64 since; /* the start of the open gap */
    bool has_had_gap;
    GHashTable *unknown_pids; /* processes that have samples, but are not in `targets` */
};

LossRecovery *loss_recovery_new(const Header *header, const Event *first, TargetProcesses *targets)
{
    LossRecovery *recovery = g_new(LossRecovery, 1);
    *recovery = (LossRecovery){.header = header,
                               .first = first,
                               .targets = targets,
                               .since = NO_GAP,
                               .unknown_pids = g_hash_table_new(NULL, NULL)};
    return recovery;
}

void loss_recovery_free(LossRecovery *recovery)
{
    g_hash_table_unref(recovery->unknown_pids);
    g_free(recovery);
}

/* Small records may still fit after a large one is lost. A LOST record precedes them, and marks
 * where the gap starts; but if it is the first record, it reports an earlier gap. */
void loss_recovery_handle_full_ring(LossRecovery *recovery, Bytes records)
{
    u64 since = 0;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        if (record.type == PERF_RECORD_LOST && record.bytes != records.data)
            break;
        since = record_time(&record, recovery->first);
    }
    recovery->since = MIN(recovery->since, since);
}

/* The time that the kernel would give a record now; 0 if perch cannot read that clock. */
static u64 kernel_time(const Attr *attr)
{
    if (!(attr->flags & ATTR_USE_CLOCKID))
        return 0;
    const i64 shift = attr->clockid == CLOCK_MONOTONIC ? process_clock_offset(getpid()) : 0;
    return clock_now(attr->clockid) - (u64)shift;
}

static void note_execs(Bytes records, GHashTable *pids)
{
    CommRecord comm;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);)
        if (record_is_exec(&record) && record_decode_comm(&record, &comm))
            g_hash_table_add(pids, GINT_TO_POINTER(comm.pid));
}

void loss_recovery_close_gap(LossRecovery *recovery, SideBandDrainer *drain, void *context,
                             GByteArray *out)
{
    if (recovery->since == NO_GAP)
        return;
    const u64 now = kernel_time(&recovery->first->attr), until = MAX(now, recovery->since + 1);
    pack_gap(out, recovery->first, recovery->since, until);
    recovery->since = NO_GAP;
    recovery->has_had_gap = true;
    g_autoptr(InternTable) build_ids = synthesize_build_ids_new();
    g_autoptr(GArray) pids = target_processes_search(recovery->targets);
    g_autoptr(GHashTable) executed = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) synthesized = g_byte_array_new();
    FOR_EACH(pid_t, pid, pids) {
        synthesize_process(*pid, recovery->first, build_ids, g_byte_array_set_size(synthesized, 0));
        const guint start = out->len;
        drain(context, out);
        note_execs(bytes_from(out, start), executed);
        /* After an exec, /proc may have shown the new program, which the kernel's own records
         * describe. */
        if (g_hash_table_contains(executed, GINT_TO_POINTER(*pid)))
            continue;
        pack_set_times(synthesized, 0, recovery->first, until);
        pack_bytes(out, synthesized->data, synthesized->len);
    }
}

void loss_recovery_find_unknown(LossRecovery *recovery, Bytes records)
{
    if (!recovery->has_had_gap || target_processes_is_system_wide(recovery->targets))
        return;
    Cursor rest = cursor_over(records, false);
    for (Record record; record_next(&rest, &record);) {
        const Event *event = header_event_of(recovery->header, &record);
        const pid_t pid = event ? record_thread(&record, event).pid : -1;
        if (pid > 0 && !target_processes_has(recovery->targets, pid))
            g_hash_table_add(recovery->unknown_pids, GINT_TO_POINTER(pid));
    }
}

void loss_recovery_synthesize_unknown(LossRecovery *recovery, GByteArray *out)
{
    if (!g_hash_table_size(recovery->unknown_pids))
        return;
    g_autoptr(InternTable) build_ids = synthesize_build_ids_new();
    g_autoptr(GList) keys = g_hash_table_get_keys(recovery->unknown_pids);
    for (GList *key = keys; key; key = key->next) {
        const pid_t pid = GPOINTER_TO_INT(key->data);
        if (target_processes_has(recovery->targets, pid))
            continue;
        const guint start = out->len;
        const u64 now = kernel_time(&recovery->first->attr);
        synthesize_process(pid, recovery->first, build_ids, out);
        pack_set_times(out, start, recovery->first, now);
        target_processes_add(recovery->targets, pid);
    }
    g_hash_table_remove_all(recovery->unknown_pids);
}
