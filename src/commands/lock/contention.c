#include "commands/lock/contention.h"

#include "base/text.h"
#include "commands/lock/lock_types.h"
#include "engine/tracepoint_pass.h"

const char *const lock_figure_names[LOCK_FIGURES + 1] = {"acquired",   "contended", "avg_wait",
                                                         "wait_total", "wait_max",  "wait_min"};

enum { WAIT_BEGINS = 1, WAIT_ENDS, LOCK_IS_TAKEN };
enum { ADDRESS, FLAGS, NAME };

static const TraceSpec contention_specs[] = {
    {"lock:contention_begin", WAIT_BEGINS, {"lock_addr", "flags"}},
    {"lock:contention_end", WAIT_ENDS, {"lock_addr"}},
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
    const char *name;
    bool is_wanted;
} Lock;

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

/* The name of the kernel variable at an address, or "". Without CONFIG_KALLSYMS_ALL, data resolves
 * to a symbol such as _etext that ends the code before it. */
static char *variable_at(const Session *session, u64 address)
{
    FOR_EACH_POINTER(Binary, binary, catalog_binaries(session->catalog)) {
        if (binary->identity.kind != BINARY_KERNEL)
            continue;
        const Location *location = binary_locate(binary, address);
        const Symbol *symbol = location_function(location);
        if (symbol && !g_str_has_suffix(symbol->name, "text") && !strstr(symbol->name, "text_end"))
            return g_strdup_printf(location->address == symbol->start ? "%s" : "%s+0x%" PRIx64,
                                   symbol->name, location->address - symbol->start);
    }
    return g_strdup("");
}

static const Lock *lock_of(Contention *contention, const TraceHit *hit)
{
    const u64 address = hit_number(hit, ADDRESS);
    Lock *lock = intern(contention->locks, &address, sizeof address);
    if (G_LIKELY(lock->name))
        return lock;
    const Bytes given = trace_field_text(&hit->binding->fields[NAME], hit->sample->raw);
    g_autofree char *name = given.size ? g_strndup((const char *)given.data, given.size)
                                       : variable_at(contention->session, address);
    *lock = (Lock){.name = text_printable(&contention->arena, name),
                   .is_wanted = !contention->options->locks};
    for (char **wanted = contention->options->locks; wanted && *wanted; wanted++) {
        char *end;
        lock->is_wanted |= **wanted && (str_equal(*wanted, name) ||
                                        (g_ascii_strtoull(*wanted, &end, 16) == address && !*end));
    }
    return lock;
}

static bool stack_matches(const GPtrArray *stack, GStrv substrings)
{
    FOR_EACH_POINTER(CallSite, site, stack)
        for (char **substring = substrings; site->function && *substring; substring++)
            if (strstr(site->function, *substring))
                return true;
    return false;
}

static LockRow *row_by_caller(Contention *contention, const GPtrArray *stack, const char *type)
{
    const ContentionOptions *options = contention->options;
    const guint first = (guint)MIN(options->skipped_frames, stack->len);
    const guint depth = (guint)MIN(options->most_frames ?: 1, stack->len - first);
    g_autofree const void **key = g_new(const void *, 1 + depth);
    key[0] = type;
    for (guint i = 0; i < depth; i++)
        key[1 + i] = stack->pdata[first + i];
    LockRow *row = intern(contention->rows_by_key, key, (1 + depth) * sizeof *key);
    row->stack = (const CallSite *const *)intern_key(contention->rows_by_key, row).data + 1;
    row->depth = depth;
    return row;
}

/* The row that a wait counts in; NULL if the options filter it out. */
static LockRow *row_for(Contention *contention, const TraceHit *hit)
{
    const ContentionOptions *options = contention->options;
    const Lock *lock = lock_of(contention, hit);
    const u64 address = hit_number(hit, ADDRESS);
    const u32 flags = hit_has(hit, FLAGS) ? (u32)hit_number(hit, FLAGS) : G_MAXINT32 + 1U;
    if (!hit->is_selected || !lock->is_wanted ||
        (options->types.count && !lock_type_is_among(&options->types, flags)))
        return NULL;
    const GPtrArray *stack = options->grouping == BY_CALLER || options->stack_substrings
                                 ? call_sites_of_stack(contention->sites, hit->worker)
                                 : NULL;
    if (options->stack_substrings && !stack_matches(stack, options->stack_substrings))
        return NULL;

    InternTable *rows = contention->rows_by_key;
    const i32 tid = (i32)MAX(hit->task, 0);
    LockRow *row = options->grouping == BY_CALLER
                       ? row_by_caller(contention, stack, lock_type_name(flags))
                   : options->grouping == BY_WAITER ? intern(rows, &tid, sizeof tid)
                   : options->grouping == BY_LOCK_NAME && *lock->name
                       ? intern(rows, lock->name, strlen(lock->name) + 1)
                       : intern(rows, &address, sizeof address);
    if (!row->name) {
        row->address = address;
        row->name = lock->name;
        row->type = lock_type_name(flags);
    }
    row->tid = hit->sample->tid > 0 ? hit->sample->tid : tid;
    row->comm = hit->sample->tid > 0 || !tid ? hit->worker->stacks.thread.comm : NULL;
    return row;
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
    LockWait wait = {
        .task = hit->task, .address = hit_number(hit, ADDRESS), .since = hit->sample->time};
    const LockWait *begun = g_hash_table_lookup(contention->waits, &wait);
    if (hit->kind == WAIT_ENDS) {
        contention->untimed += !begun && hit->is_selected && !hit_has(hit, NAME);
        if (begun && begun->row)
            end_wait(begun, hit);
        g_hash_table_remove(contention->waits, &wait);
    } else if (!begun || !lock_type_repeats_begin((u32)hit_number(hit, FLAGS))) {
        wait.row = row_for(contention, hit);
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
    g_hash_table_remove_all(((Contention *)context)->waits);
}

static int compare_rows(const void *a, const void *b, void *order)
{
    return key_list_compare(order, (*(LockRow *const *)a)->figures,
                            (*(LockRow *const *)b)->figures);
}

bool contention_read(Contention *contention, Session *session, const Filter *filter,
                     const ContentionOptions *options, GError **error)
{
    *contention = (Contention){.session = session,
                               .options = options,
                               .sites = call_sites_new(session, lock_functions),
                               .rows_by_key = intern_table_new(sizeof(LockRow)),
                               .locks = intern_table_new(sizeof(Lock)),
                               .waits = g_hash_table_new_full(wait_hash, wait_equal, g_free, NULL)};
    const TraceSpec *specs =
        session_has_tracepoint(session, "lock:contention_begin") ? contention_specs : lockdep_specs;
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
    tracepoint_pass_run(session, &(TracepointPass){.specs = specs,
                                                   .filter = filter,
                                                   .context = contention,
                                                   .on_hit = handle_hit,
                                                   .on_loss = forget_waits});

    contention->rows = g_ptr_array_copy(intern_values(contention->rows_by_key), NULL, NULL);
    g_ptr_array_sort_with_data(contention->rows, compare_rows, (void *)&options->order);
    FOR_EACH_POINTER(LockRow, row, contention->rows)
        contention->untimed += row->figures[LOCK_CONTENDED] - row->timed;
    return true;
}

void contention_clear(Contention *contention)
{
    g_clear_pointer(&contention->rows, g_ptr_array_unref);
    call_sites_free(contention->sites);
    intern_table_free(contention->rows_by_key);
    intern_table_free(contention->locks);
    g_hash_table_unref(contention->waits);
    arena_clear(&contention->arena);
}
