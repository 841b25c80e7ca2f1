#include "commands/lock/contention.h"

#include "commands/lock/lock_rows.h"
#include "commands/lock/lock_types.h"

const char *const lock_figure_names[LOCK_FIGURES + 1] = {"acquired",   "contended", "avg_wait",
                                                         "wait_total", "wait_max",  "wait_min"};

enum {
    WAIT_BEGINS = 1,
    WAIT_ENDS,
    LOCK_IS_TAKEN,
    MUTEX_IS_OWNED,
    RWSEM_IS_OWNED,
    MMAP_LOCK_IS_WANTED,
    MMAP_LOCK_IS_SETTLED
};

static const TraceSpec contention_specs[] = {
    {"lock:contention_begin", WAIT_BEGINS, {"lock_addr", "flags"}},
    {"lock:contention_end", WAIT_ENDS, {"lock_addr"}},
    {"*:" MUTEX_OWNER_EVENT, MUTEX_IS_OWNED, {OWNER_FIELDS}},
    {"*:" RWSEM_OWNER_EVENT, RWSEM_IS_OWNED, {OWNER_FIELDS}},
    {MMAP_LOCK_START_EVENT, MMAP_LOCK_IS_WANTED},
    {MMAP_LOCK_RETURN_EVENT, MMAP_LOCK_IS_SETTLED},
    {0},
};

/* lockdep's tracepoints report every use of a lock, and its name, but not its type. */
static const TraceSpec lockdep_specs[] = {
    {"lock:lock_contended", WAIT_BEGINS, {"lockdep_addr", NULL, "name"}},
    {"lock:lock_acquired", WAIT_ENDS, {"lockdep_addr", NULL, "name"}},
    {"lock:lock_acquire", LOCK_IS_TAKEN, {"lockdep_addr", NULL, "name"}},
    {0},
};

typedef struct {
    i64 task;
    u64 address;
    u64 since;
    LockRow *row; /* NULL if the options filter the wait out */
} LockWait;

static guint wait_hash(const void *wait)
{
    return g_int64_hash(&((const LockWait *)wait)->task);
}

static gboolean wait_equal(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(LockWait, since)) == 0;
}

static void end_wait(const LockWait *wait, const TraceHit *hit)
{
    u64 *figures = wait->row->figures;
    const u64 length = time_between(wait->since, hit->sample->time);
    figures[LOCK_MIN_WAIT] = wait->row->timed++ ? MIN(figures[LOCK_MIN_WAIT], length) : length;
    figures[LOCK_MAX_WAIT] = MAX(figures[LOCK_MAX_WAIT], length);
    figures[LOCK_TOTAL_WAIT] += length;
    figures[LOCK_MEAN_WAIT] = figures[LOCK_TOTAL_WAIT] / wait->row->timed;
    figures[LOCK_ACQUIRED] += !hit_has(hit, NAME);
}

static void handle_hit(void *context, const TraceHit *hit)
{
    Contention *contention = context;
    if (hit->kind == MUTEX_IS_OWNED || hit->kind == RWSEM_IS_OWNED) {
        lock_rows_note_owner(contention, hit, lock_owner_of_hit(hit, hit->kind == RWSEM_IS_OWNED));
        return;
    }
    if (hit->kind == MMAP_LOCK_IS_WANTED || hit->kind == MMAP_LOCK_IS_SETTLED) {
        lock_rows_note_mmap_lock(contention, hit, hit->kind == MMAP_LOCK_IS_WANTED);
        return;
    }
    LockWait wait = {
        .task = hit->task, .address = hit_number(hit, ADDRESS), .since = hit->sample->time};
    const LockWait *begun = g_hash_table_lookup(contention->waits, &wait);
    if (hit->kind == WAIT_ENDS) {
        contention->untimed += !begun && hit->is_selected && !hit_has(hit, NAME);
        if (begun && begun->row)
            end_wait(begun, hit);
        g_hash_table_remove(contention->waits, &wait);
    } else if (!begun || !lock_type_repeats_begin((u32)hit_number(hit, FLAGS))) {
        wait.row = lock_row_for(contention, hit);
        if (wait.row)
            wait.row->figures[hit->kind == WAIT_BEGINS ? LOCK_CONTENDED : LOCK_ACQUIRED]++;
        if (hit->kind == WAIT_BEGINS)
            g_hash_table_add(contention->waits, g_memdup2(&wait, sizeof wait));
    }
}

/* After a loss, an open wait's end may be missing, and a later wait's end would make it seem long.
 */
static void forget_waits(void *context)
{
    Contention *contention = context;
    g_hash_table_remove_all(contention->waits);
    FOR_EACH_POINTER(Waiter, waiter, intern_values(contention->waiters))
        *waiter = (Waiter){0};
}

static int compare_rows(const void *a, const void *b, void *order)
{
    return key_list_compare(order, (*(LockRow *const *)a)->figures,
                            (*(LockRow *const *)b)->figures);
}

static bool has_owners(const Session *session)
{
    FOR_EACH_POINTER(Tracepoint, tracepoint, session->tracepoints)
        if (trace_bind(contention_specs, tracepoint).kind == MUTEX_IS_OWNED)
            return true;
    return false;
}

bool contention_wants_mmap_lock(const ContentionOptions *options)
{
    return options->locks && g_strv_contains((const char *const *)options->locks, MMAP_LOCK);
}

static bool check_recording(const Session *session, const TraceSpec *specs,
                            const ContentionOptions *options, GError **error)
{
    if (!session_has_tracepoint(session, specs[0].tracepoint) ||
        !session_has_tracepoint(session, specs[1].tracepoint))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no lock events (make one with 'perch lock record')",
                    reader_path(session->reader));
    if ((options->grouping == BY_CALLER || options->stack_substrings) &&
        !(header_sample_type(session->header) & PERF_SAMPLE_CALLCHAIN))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no stacks to find callers in (use -l or -t, or record with -g)",
                    reader_path(session->reader));
    if ((options->grouping == BY_CGROUP || options->cgroups) &&
        !(header_sample_type(session->header) & PERF_SAMPLE_CGROUP))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no cgroups (use -b, or make it with 'perch lock record --all-cgroups')",
                    reader_path(session->reader));
    if (specs == contention_specs && contention_wants_mmap_lock(options) &&
        !(session_has_tracepoint(session, MMAP_LOCK_START_EVENT) &&
          session_has_tracepoint(session, MMAP_LOCK_RETURN_EVENT)))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s does not say which locks are " MMAP_LOCK
                    " (use -b, or make it with 'perch lock record -e mmap_lock:*')",
                    reader_path(session->reader));
    return options->grouping != BY_OWNER || has_owners(session) ||
           fail(error, ERROR_UNSUPPORTED,
                "%s has no owners (use -b, or make it with 'perch lock --lock-owner record')",
                reader_path(session->reader));
}

bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error)
{
    *contention = (Contention){.session = session,
                               .options = options,
                               .sites = call_sites_new(session, lock_functions),
                               .rows_by_key = intern_table_new(sizeof(LockRow)),
                               .locks = intern_table_new(sizeof(Lock)),
                               .waiters = intern_table_new(sizeof(Waiter)),
                               .waits = g_hash_table_new_full(wait_hash, wait_equal, g_free, NULL)};
    const TraceSpec *specs =
        session_has_tracepoint(session, "lock:contention_begin") ? contention_specs : lockdep_specs;
    if (!check_recording(session, specs, options, error))
        return false;
    tracepoint_pass_run(session, &(TracepointPass){.specs = specs,
                                                   .filter = filter,
                                                   .context = contention,
                                                   .on_hit = handle_hit,
                                                   .on_loss = forget_waits});

    contention->rows = g_ptr_array_copy(intern_values(contention->rows_by_key), NULL, NULL);
    g_ptr_array_sort_with_data(contention->rows, compare_rows, (void *)&options->order);
    FOR_EACH_POINTER(LockRow, row, contention->rows) {
        contention->untimed += row->figures[LOCK_CONTENDED] - row->timed;
        row->cgroup_name = model_cgroup_path(session->model, row->cgroup);
    }
    return true;
}

void contention_clear(Contention *contention)
{
    g_clear_pointer(&contention->rows, g_ptr_array_unref);
    call_sites_free(contention->sites);
    intern_table_free(contention->rows_by_key);
    intern_table_free(contention->locks);
    intern_table_free(contention->waiters);
    g_hash_table_unref(contention->waits);
    arena_clear(&contention->arena);
}
