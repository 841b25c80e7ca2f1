#include "kernel/target/target.h"

#include "base/error.h"
#include "system/cpu_list.h"

#include <pwd.h>
#include <unistd.h>

static bool is_running(pid_t id, bool is_process)
{
    ThreadStatus status;
    /* A process outlives its main thread, which stays listed. */
    return thread_status(id, &status) &&
           (!status.has_exited || (is_process && status.thread_count > 1));
}

static bool parse_ids(const char *text, bool are_processes, GArray *ids, GError **error)
{
    const char *kind = are_processes ? "process" : "thread";
    g_autoptr(GArray) typed = text ? process_ids_parse(text, kind, error) : ARRAY_OF(pid_t);
    if (!typed)
        return false;
    FOR_EACH(pid_t, id, typed) {
        ThreadStatus status;
        if (!thread_status(*id, &status) || !is_running(status.tid, are_processes))
            return fail(error, ERROR_NOT_FOUND, "there is no %s %d", kind, *id);
        g_array_append_vals(ids, are_processes ? &status.pid : &status.tid, 1);
    }
    return true;
}

/* perch may be among them, when it is given the shell that started it. */
static void add_descendants(GArray *pids)
{
    for (guint i = 0; i < pids->len; i++) {
        g_autoptr(GArray) children = process_children(g_array_index(pids, pid_t, i));
        FOR_EACH(pid_t, child, children)
            if (*child != getpid())
                g_array_append_val(pids, *child);
    }
}

static void sort_and_deduplicate(GArray *ids)
{
    g_array_sort(ids, compare_ints);
    for (guint i = ids->len; i-- > 1;)
        if (g_array_index(ids, pid_t, i) == g_array_index(ids, pid_t, i - 1))
            g_array_remove_index(ids, i);
}

static bool parse_user(const char *text, uid_t *user, GError **error)
{
    const struct passwd *account = getpwnam(text);
    guint64 number = account ? account->pw_uid : 0;
    if (!account && !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &number, NULL))
        return fail(error, ERROR_NOT_FOUND, "there is no user '%s'", text);
    *user = (uid_t)number;
    return true;
}

static bool choose_cpus(Target *target, const char *text, GError **error)
{
    if (!(target->online = cpu_list_online(error)) ||
        !(target->cpus = text ? cpu_list_parse(text, error) : g_array_ref(target->online)))
        return false;
    FOR_EACH(int, cpu, target->cpus)
        if (!sorted_ints_have(target->online, *cpu))
            return fail(error, ERROR_NOT_FOUND,
                        "CPU %d is offline or absent (lscpu lists those online)", *cpu);
    return true;
}

bool target_init(Target *target, const TargetOptions *options, bool has_command, GError **error)
{
    const bool is_listed = options->pids || options->tids;
    const bool is_wide = options->all_cpus || options->cpus || !has_command;
    *target = (Target){
        .kind = is_listed             ? TARGET_LISTED
                : options->user       ? TARGET_USER
                : !is_wide            ? TARGET_COMMAND
                : options->per_thread ? TARGET_ALL_THREADS
                                      : TARGET_CPUS,
        .pids = ARRAY_OF(pid_t),
        .tids = ARRAY_OF(pid_t),
        .threads = ARRAY_OF(ThreadStatus),
        .inherits = choice_or(options->inherit, true),
    };
    if (is_listed && (options->all_cpus || options->user))
        return fail(error, ERROR_INVALID, "-%c and -%c cannot be used together",
                    options->pids ? 'p' : 't', options->user ? 'u' : 'a');
    if (options->has_descendants && !options->pids)
        return fail(error, ERROR_INVALID, "--descendants needs -p");
    if (!choose_cpus(target, options->cpus, error) ||
        !parse_ids(options->pids, true, target->pids, error) ||
        !parse_ids(options->tids, false, target->tids, error))
        return false;
    if (options->has_descendants)
        add_descendants(target->pids);
    sort_and_deduplicate(target->pids);
    return !options->user || parse_user(options->user, &target->user, error);
}

void target_clear(Target *target)
{
    GArray **arrays[] = {&target->online, &target->cpus, &target->pids, &target->tids,
                         &target->threads};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(arrays[i], g_array_unref);
}

static GArray *candidate_threads(const Target *target, pid_t command)
{
    GArray *tids = g_array_copy(target->tids);
    const bool is_wide = target->kind == TARGET_USER || target->kind == TARGET_ALL_THREADS;
    g_autoptr(GArray) pids = is_wide ? process_ids() : g_array_ref(target->pids);
    if (target->kind == TARGET_COMMAND)
        g_array_append_val(tids, command);
    FOR_EACH(pid_t, pid, pids) {
        g_autoptr(GArray) own = process_thread_ids(*pid);
        g_array_append_vals(tids, own->data, own->len);
    }
    g_array_sort(tids, compare_ints);
    return tids;
}

static int compare_tids(const void *a, const void *b)
{
    return COMPARE(((const ThreadStatus *)a)->tid, ((const ThreadStatus *)b)->tid);
}

GArray *target_list_threads(const Target *target, pid_t command, GArray *known)
{
    g_autoptr(GArray) tids = candidate_threads(target, command);
    GArray *threads = ARRAY_OF(ThreadStatus);
    pid_t previous = 0;
    FOR_EACH(pid_t, tid, tids) {
        ThreadStatus status = {.tid = *tid};
        guint at;
        if (known && g_array_binary_search(known, &status, compare_tids, &at))
            status = g_array_index(known, ThreadStatus, at);
        if (*tid == previous || (!status.pid && !thread_status(*tid, &status)) ||
            status.has_exited || (target->kind == TARGET_USER && status.user != target->user))
            continue;
        g_array_append_val(threads, status);
        previous = *tid;
    }
    return threads;
}

unsigned target_count_new_threads(const Target *target, const GArray *threads)
{
    unsigned count = 0;
    FOR_EACH(ThreadStatus, thread, threads)
        count += !g_array_binary_search(target->threads, thread, compare_tids, NULL);
    return count;
}

bool target_has_exited(const Target *target)
{
    FOR_EACH(pid_t, pid, target->pids)
        if (is_running(*pid, true))
            return false;
    FOR_EACH(pid_t, tid, target->tids)
        if (is_running(*tid, false))
            return false;
    return target->kind == TARGET_LISTED;
}
