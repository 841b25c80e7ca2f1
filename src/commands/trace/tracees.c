#include "commands/trace/tracees.h"

#include "perfdata/abi.h"

#include <unistd.h>

static void process_clear(void *process)
{
    g_hash_table_unref(((TracedProcess *)process)->descriptors);
}

static void process_release(void *process)
{
    g_rc_box_release_full(process, process_clear);
}

/* Takes ownership of the process's descriptors. */
static TracedProcess *start_process(Tracees *tracees, i32 pid, TracedProcess process)
{
    TracedProcess *started = g_rc_box_dup(sizeof process, &process);
    g_hash_table_insert(tracees->processes, GINT_TO_POINTER(pid), started);
    return started;
}

static TracedProcess *find_process(Tracees *tracees, i32 pid)
{
    return g_hash_table_lookup(tracees->processes, GINT_TO_POINTER(pid))
               ?: start_process(tracees, pid, (TracedProcess){.descriptors = fd_table_new()});
}

static void captured_string_clear(void *captured)
{
    g_ref_string_release(((CapturedString *)captured)->text);
}

static void tracee_free(void *item)
{
    Tracee *tracee = item;
    tracee_end_call(tracee);
    g_array_unref(tracee->texts);
    call_memory_clear(&tracee->memory);
    process_release(tracee->process);
    g_free(tracee);
}

void tracees_init(Tracees *tracees)
{
    *tracees = (Tracees){.threads = g_hash_table_new_full(NULL, NULL, NULL, tracee_free),
                         .processes = g_hash_table_new_full(NULL, NULL, NULL, process_release)};
}

void tracees_clear(Tracees *tracees)
{
    g_hash_table_unref(tracees->threads);
    g_hash_table_unref(tracees->processes);
    g_clear_pointer(&tracees->first_descriptors, g_hash_table_unref);
}

void tracees_list_descriptors(Tracees *tracees, const GArray *pids)
{
    if (!pids)
        tracees->first_descriptors = fd_table_of_process(getpid(), true);
    for (guint i = 0; pids && i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        start_process(
            tracees, pid,
            (TracedProcess){.descriptors = fd_table_of_process(pid, false), .needs_recheck = true});
    }
}

/* A descriptor that is the same before and after the events were enabled is taken as certain. */
static void confirm_descriptors(Tracees *tracees, TracedProcess *process, i32 pid)
{
    if (tracees->first_descriptors) {
        g_hash_table_unref(process->descriptors);
        process->descriptors = g_steal_pointer(&tracees->first_descriptors);
    } else if (process->needs_recheck) {
        g_autoptr(GHashTable) now = fd_table_of_process(pid, false);
        fd_table_keep_common(process->descriptors, now);
        process->needs_recheck = false;
    } else {
        return;
    }
    tracees->listed_descriptors += g_hash_table_size(process->descriptors);
}

Tracee *tracees_look_up(const Tracees *tracees, i32 tid)
{
    return g_hash_table_lookup(tracees->threads, GINT_TO_POINTER(tid));
}

Tracee *tracees_find(Tracees *tracees, i32 pid, i32 tid)
{
    if (G_LIKELY(tracees->latest && tracees->latest->tid == tid))
        return tracees->latest;
    Tracee *tracee = tracees_look_up(tracees, tid);
    if (!tracee) {
        tracee = g_new(Tracee, 1);
        *tracee = (Tracee){.pid = pid,
                           .tid = tid,
                           .process = g_rc_box_acquire(find_process(tracees, pid)),
                           .texts = ARRAY_OF(CapturedString)};
        g_array_set_clear_func(tracee->texts, captured_string_clear);
        g_hash_table_insert(tracees->threads, GINT_TO_POINTER(tid), tracee);
        confirm_descriptors(tracees, tracee->process, pid);
    }
    return tracees->latest = tracee;
}

static void forget_thread(Tracees *tracees, i32 tid)
{
    tracees->latest = NULL;
    g_hash_table_remove(tracees->threads, GINT_TO_POINTER(tid));
}

static void apply_fork(Tracees *tracees, const TaskRecord *task)
{
    forget_thread(tracees, task->tid);
    if (task->pid != task->tid)
        return;
    TracedProcess *parent = find_process(tracees, task->parent_pid);
    start_process(tracees, task->pid,
                  (TracedProcess){.descriptors = parent->needs_recheck
                                                     ? fd_table_new()
                                                     : fd_table_copy(parent->descriptors),
                                  .is_compat = parent->is_compat});
}

static void apply_exit(Tracees *tracees, const TaskRecord *task)
{
    forget_thread(tracees, task->tid);
    /* Threads that outlive the leader keep a reference to the process. Threads that they start get
     * a new one, so the descriptors would no longer be shared: forget them. */
    if (task->pid == task->tid) {
        g_hash_table_remove_all(find_process(tracees, task->pid)->descriptors);
        g_hash_table_remove(tracees->processes, GINT_TO_POINTER(task->pid));
    }
}

void tracees_apply(Tracees *tracees, const Record *record, bool is_64_bit_kernel)
{
    TaskRecord task;
    CommRecord comm;
    MmapRecord mmap;
    const bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (record->type == PERF_RECORD_FORK && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
        record_decode_task(record, &task))
        apply_fork(tracees, &task);
    else if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task))
        apply_exit(tracees, &task);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC &&
             record_decode_comm(record, &comm))
        fd_table_apply_exec(find_process(tracees, comm.pid)->descriptors);
    else if (is_mapping && record_decode_mmap(record, &mmap) && str_equal(mmap.path, VDSO_NAME))
        find_process(tracees, mmap.pid)->is_compat = is_64_bit_kernel && mmap.start <= G_MAXUINT32;
}

static void forget_descriptors(G_GNUC_UNUSED void *pid, void *process, G_GNUC_UNUSED void *context)
{
    g_hash_table_remove_all(((TracedProcess *)process)->descriptors);
}

void tracees_forget_descriptors(Tracees *tracees)
{
    g_hash_table_foreach(tracees->processes, forget_descriptors, NULL);
}

void tracee_attach_strings(Tracee *tracee)
{
    Call *call = &tracee->call;
    FOR_EACH(CapturedString, captured, tracee->texts) {
        for (u32 i = 0; i < call->syscall->parameter_count; i++) {
            if (call->syscall->parameters[i].format != AS_TEXT || call->texts[i] ||
                !call->arguments[i] ||
                (captured->address && captured->address != call->arguments[i]))
                continue;
            call->texts[i] = g_ref_string_acquire(captured->text);
            if (!captured->address)
                break;
        }
    }
}

void tracee_end_call(Tracee *tracee)
{
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        if (tracee->call.texts[i])
            g_ref_string_release(tracee->call.texts[i]);
    tracee->call = (Call){0};
    call_memory_reset(&tracee->memory);
    if (tracee->texts->len)
        g_array_set_size(tracee->texts, 0);
}
