#include "commands/lock/lock_rows.h"

#include "base/text.h"
#include "commands/lock/lock_types.h"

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

static Waiter *waiter_of(Contention *contention, const TraceHit *hit)
{
    return intern(contention->waiters, &hit->task, sizeof hit->task);
}

static const Lock *lock_of(Contention *contention, const TraceHit *hit, u32 flags)
{
    /* An interrupt may wait for a spinlock meanwhile, and an address may be another lock's later.
     */
    const struct {
        u64 address, is_mmap_lock;
    } key = {hit_number(hit, ADDRESS),
             lock_type_is_rwsem(flags) && waiter_of(contention, hit)->takes_mmap_lock};
    Lock *lock = intern(contention->locks, &key, sizeof key);
    if (G_LIKELY(lock->name))
        return lock;
    const Bytes given = trace_field_text(&hit->binding->fields[NAME], hit->sample->raw);
    g_autofree char *name = given.size         ? g_strndup((const char *)given.data, given.size)
                            : key.is_mmap_lock ? g_strdup(MMAP_LOCK)
                                               : variable_at(contention->session, key.address);
    *lock = (Lock){.name = text_printable(&contention->arena, name),
                   .is_wanted = !contention->options->locks};
    for (char **wanted = contention->options->locks; wanted && *wanted; wanted++) {
        char *end;
        lock->is_wanted |=
            **wanted && (str_equal(*wanted, name) ||
                         (g_ascii_strtoull(*wanted, &end, 16) == key.address && !*end));
    }
    contention->has_wanted_lock |= lock->is_wanted;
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

void lock_rows_note_owner(Contention *contention, const TraceHit *hit, LockOwner owner)
{
    waiter_of(contention, hit)->owner = owner;
}

void lock_rows_note_mmap_lock(Contention *contention, const TraceHit *hit, bool is_being_taken)
{
    waiter_of(contention, hit)->takes_mmap_lock = is_being_taken;
}

/* What a probe saw serves one wait, and only one for the same lock. */
static LockOwner take_owner(Contention *contention, const TraceHit *hit)
{
    LockOwner *slot = &waiter_of(contention, hit)->owner;
    const LockOwner owner = *slot;
    if (!owner.lock || owner.lock != hit_number(hit, ADDRESS))
        return (LockOwner){.tid = UNKNOWN_OWNER};
    slot->lock = 0;
    return owner;
}

static LockRow *row_by_owner(Contention *contention, const LockOwner *owner)
{
    LockRow *row = intern(contention->rows_by_key, &owner->tid, sizeof owner->tid);
    row->tid = owner->tid;
    if (owner->tid != UNKNOWN_OWNER && g_strcmp0(row->comm, owner->comm) != 0)
        row->comm = text_printable(&contention->arena, owner->comm);
    return row;
}

static LockRow *row_by_waiter(Contention *contention, const TraceHit *hit)
{
    const i32 tid = (i32)MAX(hit->task, 0);
    LockRow *row = intern(contention->rows_by_key, &tid, sizeof tid);
    row->tid = hit->sample->tid > 0 ? hit->sample->tid : tid;
    row->comm = hit->sample->tid > 0 || !tid ? hit->worker->stacks.thread.comm : NULL;
    return row;
}

static LockRow *row_by_cgroup(Contention *contention, u64 cgroup)
{
    LockRow *row = intern(contention->rows_by_key, &cgroup, sizeof cgroup);
    row->cgroup = cgroup;
    return row;
}

static bool is_in_cgroups(Contention *contention, u64 id)
{
    const char *name = model_cgroup_path(contention->session->model, id);
    contention->without_cgroup += !name;
    for (char **wanted = contention->options->cgroups; name && *wanted; wanted++)
        if (g_str_has_prefix(name, *wanted) &&
            (str_equal(*wanted, "/") || strchr("/", name[strlen(*wanted)])))
            return true;
    return false;
}

LockRow *lock_row_for(Contention *contention, const TraceHit *hit)
{
    const ContentionOptions *options = contention->options;
    const u64 address = hit_number(hit, ADDRESS);
    const u32 flags = hit_has(hit, FLAGS) ? (u32)hit_number(hit, FLAGS) : G_MAXINT32 + 1U;
    const Lock *lock = lock_of(contention, hit, flags);
    const LockOwner owner =
        options->grouping == BY_OWNER ? take_owner(contention, hit) : (LockOwner){0};
    if (!hit->is_selected || !lock->is_wanted ||
        (options->cgroups && !is_in_cgroups(contention, hit->sample->cgroup)) ||
        (options->types.count && !lock_type_is_among(&options->types, flags)))
        return NULL;
    const GPtrArray *stack = options->grouping == BY_CALLER || options->stack_substrings
                                 ? call_sites_of_stack(contention->sites, hit->worker)
                                 : NULL;
    if (options->stack_substrings && !stack_matches(stack, options->stack_substrings))
        return NULL;

    InternTable *rows = contention->rows_by_key;
    LockRow *row = options->grouping == BY_CALLER
                       ? row_by_caller(contention, stack, lock_type_name(flags))
                   : options->grouping == BY_WAITER ? row_by_waiter(contention, hit)
                   : options->grouping == BY_OWNER  ? row_by_owner(contention, &owner)
                   : options->grouping == BY_CGROUP ? row_by_cgroup(contention, hit->sample->cgroup)
                   : options->grouping == BY_LOCK_NAME && *lock->name
                       ? intern(rows, lock->name, strlen(lock->name) + 1)
                       : intern(rows, &address, sizeof address);
    if (!row->name) {
        row->address = address;
        row->name = lock->name;
        row->type = lock_type_name(flags);
    }
    return row;
}
