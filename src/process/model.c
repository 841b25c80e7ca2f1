#include "process/model.h"

#include "base/intern.h"
#include "base/text.h"
#include "process/jit_code.h"
#include "process/kernel_mappings.h"
#include "process/mmap_identity.h"

enum { MANY_MAPPINGS = 500 };

typedef struct ThreadName {
    u64 since;
    const char *text;
    const struct ThreadName *earlier;
} ThreadName;

typedef struct ThreadNamespace {
    u64 since;
    NamespaceId id;
    const struct ThreadNamespace *earlier;
} ThreadNamespace;

/* One of the threads that have had a tid. */
typedef struct Thread {
    u64 since, exited_at;
    const ThreadName *name;
    const ThreadNamespace *cgroup_namespace;
    AddressSpace *space;
    ThreadLife *life;
    const struct Thread *earlier;
    u32 next_gap;    /* the index of the gap from whose start this is out of date */
    bool is_resumed; /* first seen after a gap, so its earlier name is unknown */
} Thread;

/* A period in which records were lost. */
typedef struct {
    u64 since, until;
} Gap;

typedef Thread *LatestThread;
typedef const char *CgroupPath;

typedef struct {
    const char *raw;
    u32 thread_count; /* how many threads have this as their latest name */
} CommInfo;

struct Model {
    Catalog *catalog;
    bool is_64_bit;
    InternTable *threads;   /* from a tid to its LatestThread */
    InternTable *comms;     /* from a raw name to the printable one */
    InternTable *comm_info; /* from a printable name's address to its CommInfo */
    InternTable *cgroups;   /* from an id to its CgroupPath */
    AddressSpace kernel;
    GHashTable *guest_kernels; /* spaces, by the hypervisor's pid; that of 0 is for all others */
    GPtrArray *spaces;
    GQueue unused; /* spaces, in the order in which their last threads exited */
    GArray *gaps;
    Arena arena;
};

static AddressSpace *new_space(Model *model, i32 pid, AddressSpace *parent, u64 moment)
{
    if (parent)
        parent->users++;
    AddressSpace *space = arena_copy(
        &model->arena, &(AddressSpace){.parent = parent, .forked_at = moment, .pid = pid},
        sizeof(AddressSpace));
    g_ptr_array_add(model->spaces, space);
    return space;
}

static Thread *start_thread(Model *model, i32 tid, AddressSpace *space, u64 moment)
{
    Thread **latest = intern(model->threads, &tid, sizeof tid);
    Thread *const *main = intern_find(model->threads, &space->pid, sizeof space->pid);
    ThreadLife *life = arena_new(&model->arena, ThreadLife, 1);
    const ThreadLife *process = main && main != latest ? (*main)->life->process : life;
    *life = (ThreadLife){.pid = space->pid, .tid = tid, .process = process, .origin = process};
    if (process == life)
        life->execution =
            arena_copy(&model->arena, &(Execution){.process = life}, sizeof(Execution));
    space->users++;
    *latest = arena_copy(&model->arena,
                         &(Thread){.since = moment,
                                   .space = space,
                                   .life = life,
                                   .earlier = *latest,
                                   .next_gap = model->gaps->len},
                         sizeof(Thread));
    return *latest;
}

/* The time from which records of the thread may have been lost. The idle thread has none. */
static u64 known_until(const Model *model, const Thread *thread)
{
    return thread->next_gap < model->gaps->len && thread->space->pid
               ? g_array_index(model->gaps, Gap, thread->next_gap).since
               : UINT64_MAX;
}

/* Creates the thread if need be: one that was running before the recording first appears in some
 * other record than a fork, and one that was running before a gap starts afresh. */
static Thread *current_thread(Model *model, i32 pid, i32 tid)
{
    Thread **latest = intern_find(model->threads, &tid, sizeof tid);
    const u64 since = latest ? known_until(model, *latest) : 0;
    if (since == UINT64_MAX)
        return *latest;
    Thread *thread = start_thread(model, tid,
                                  pid == tid ? new_space(model, pid, NULL, 0)
                                             : current_thread(model, pid, pid)->space,
                                  since);
    thread->is_resumed = model->gaps->len;
    if (thread->earlier && !thread->earlier->exited_at && thread->earlier->space->pid == pid)
        thread->life = thread->earlier->life;
    return thread;
}

bool model_ends_gap(const Model *model, u64 moment)
{
    return moment && model->gaps->len &&
           g_array_index(model->gaps, Gap, model->gaps->len - 1).until == moment;
}

/* What is the same on both sides of a gap is assumed to have held during it. For a record that ends
 * a gap, returns the thread's view from before the gap; otherwise an empty view. */
static ThreadView view_before_gap(const Model *model, const Thread *thread, i32 tid, u64 moment)
{
    return thread->is_resumed && thread->since && model_ends_gap(model, moment)
               ? model_thread(model, thread->space->pid, tid, thread->since - 1)
               : (ThreadView){0};
}

static CommInfo *comm_info_of(const Model *model, const char *comm)
{
    return intern_find(model->comm_info, (const void *)&comm, sizeof comm);
}

static void rename_thread(Model *model, Thread *thread, const char *text, u64 moment)
{
    if (thread->name)
        comm_info_of(model, thread->name->text)->thread_count--;
    comm_info_of(model, text)->thread_count++;
    ThreadLife *life = thread->life;
    life->comm = text;
    if (life->execution && !life->execution->comm)
        life->execution->comm = text;
    thread->name = arena_copy(&model->arena,
                              &(ThreadName){.since = moment, .text = text, .earlier = thread->name},
                              sizeof(ThreadName));
}

static void set_cgroup_namespace(Model *model, Thread *thread, NamespaceId id, u64 moment)
{
    const ThreadNamespace next = {.since = moment, .id = id, .earlier = thread->cgroup_namespace};
    thread->cgroup_namespace = arena_copy(&model->arena, &next, sizeof next);
}

const char *model_comm(Model *model, const char *raw)
{
    const char **comm = intern(model->comms, raw, strlen(raw));
    if (!*comm) {
        *comm = text_printable(&model->arena, raw);
        CommInfo *comm_info = intern(model->comm_info, (const void *)comm, sizeof *comm);
        comm_info->raw = (const char *)intern_key(model->comms, (const void *)comm).data;
    }
    return *comm;
}

static void map_guest_kernel(Model *model, i32 pid)
{
    g_autofree char *name = pid ? g_strdup_printf("[guest.kernel.kallsyms.%d]", pid)
                                : g_strdup("[guest.kernel.kallsyms]");
    const Binary *binary = catalog_add(
        model->catalog, (BinaryIdentity){.kind = BINARY_GUEST_KERNEL, .path = name, .pid = pid});
    AddressSpace *space = new_space(model, -1, NULL, 0);
    mappings_add(&space->mappings, &space->arena, 0, UINT64_MAX,
                 &(Mapping){.binary = binary->index, .is_executable = true});
    g_hash_table_insert(model->guest_kernels, GINT_TO_POINTER(pid), space);
}

static void map_guest_kernels(Model *model, const NamingOptions *options)
{
    const GuestNaming *guests = &options->guests;
    if (options->names_guests || guests->kallsyms || guests->mount)
        map_guest_kernel(model, 0);
    g_autoptr(GDir) roots = guests->mount ? g_dir_open(guests->mount, 0, NULL) : NULL;
    gint64 pid;
    for (const char *name; roots && (name = g_dir_read_name(roots));)
        if (g_ascii_string_to_signed(name, 10, 1, G_MAXINT32, &pid, NULL))
            map_guest_kernel(model, (i32)pid);
}

Model *model_new(Catalog *catalog, bool is_64_bit)
{
    Model *model = g_new(Model, 1);
    *model = (Model){
        .catalog = catalog,
        .is_64_bit = is_64_bit,
        .threads = intern_table_new(sizeof(Thread *)),
        .comms = intern_table_new(sizeof(char *)),
        .comm_info = intern_table_new(sizeof(CommInfo)),
        .cgroups = intern_table_new(sizeof(char *)),
        .spaces = POINTERS_FREED_BY(address_space_clear),
        .guest_kernels = g_hash_table_new(NULL, NULL),
        .gaps = ARRAY_OF(Gap),
    };
    rename_thread(model, current_thread(model, 0, 0), model_comm(model, "swapper"), 0);
    map_guest_kernels(model, catalog_options(catalog));
    return model;
}

void model_free(Model *model)
{
    g_ptr_array_unref(model->spaces);
    g_hash_table_unref(model->guest_kernels);
    g_queue_clear(&model->unused);
    g_array_unref(model->gaps);
    address_space_clear(&model->kernel);
    intern_table_free(model->threads);
    intern_table_free(model->comms);
    intern_table_free(model->comm_info);
    intern_table_free(model->cgroups);
    arena_clear(&model->arena);
    g_free(model);
}

Model *model_copy_latest(const Model *model, u64 moment, RangeFinder *find_mapped, u64 *size)
{
    Model *pruned = model_new(model->catalog, model->is_64_bit);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    *size = address_space_copy_latest(&pruned->kernel, &model->kernel, NULL, 0);
    FOR_EACH_POINTER(LatestThread, latest, intern_values(model->threads)) {
        const Thread *thread = *latest;
        if ((thread->exited_at && thread->exited_at < moment) ||
            known_until(model, thread) != UINT64_MAX ||
            g_hash_table_contains(copies, thread->space))
            continue;
        AddressSpace *copy = new_space(pruned, thread->space->pid, NULL, 0);
        const bool has_many_mappings = address_space_piece_count(thread->space) > MANY_MAPPINGS;
        g_autoptr(GArray) mapped = has_many_mappings ? find_mapped(copy->pid) : NULL;
        *size += address_space_copy_latest(copy, thread->space, mapped, moment);
        g_hash_table_insert(copies, thread->space, copy);
    }
    /* Keep even an exited main thread: new threads find the mappings through it. */
    FOR_EACH_POINTER(LatestThread, latest, intern_values(model->threads)) {
        const i32 tid = *(const i32 *)intern_key(model->threads, latest).data;
        AddressSpace *copy = g_hash_table_lookup(copies, (*latest)->space);
        const u64 exited_at = (*latest)->exited_at;
        if (copy && known_until(model, *latest) == UINT64_MAX &&
            (copy->pid == tid || !exited_at || exited_at >= moment)) {
            Thread *thread = start_thread(pruned, tid, copy, 0);
            thread->exited_at = exited_at;
            if ((*latest)->name)
                rename_thread(pruned, thread,
                              model_comm(pruned, model_raw_comm(model, (*latest)->name->text)), 0);
            if ((*latest)->cgroup_namespace)
                set_cgroup_namespace(pruned, thread, (*latest)->cgroup_namespace->id, 0);
            ++*size;
        }
    }
    FOR_EACH_POINTER(CgroupPath, path, intern_values(model->cgroups))
        *(char **)intern(pruned->cgroups, intern_key(model->cgroups, path).data, sizeof(u64)) =
            arena_strdup(&pruned->arena, *path);
    return pruned;
}

void model_mark_binaries(const Model *model, bool *is_used)
{
    address_space_mark_binaries(&model->kernel, is_used);
    FOR_EACH_POINTER(AddressSpace, space, model->spaces)
        address_space_mark_binaries(space, is_used);
}

const Binary *model_binary_of(Model *model, const MmapRecord *mmap)
{
    return mmap_binary_in_process(model->catalog, mmap, model->is_64_bit);
}

static bool was_mapped(const Model *model, const AddressSpace *space, u64 moment,
                       const MmapRecord *mmap, const Binary *binary)
{
    const Mapping *mapping = address_space_find(space, mmap->start, moment).mapping;
    if (!mapping || !binary_is_file(binary))
        return mapping &&
               (mapping->is_jit ? binary_is_jit(binary) : mapping->binary == binary->index);
    /* /proc does not give the inode's generation. */
    const BinaryIdentity *then = &catalog_binary(model->catalog, mapping->binary)->identity,
                         *now = &binary->identity;
    const u64 file_offset = now->kind == BINARY_FILE ? mmap->file_offset : 0;
    return mapping->to_offset == file_offset - mmap->start &&
           (then == now ||
            (now->inode && then->inode == now->inode && str_equal(then->path, now->path)));
}

static bool apply_mmap(Model *model, const Record *record, u64 moment)
{
    MmapRecord mmap;
    if (!record_decode_mmap(record, &mmap))
        return false;
    if (record_cpu_mode(record) == PERF_RECORD_MISC_KERNEL) {
        kernel_apply_mmap(&model->kernel, model->catalog, mmap, moment);
    } else if (record_cpu_mode(record) != PERF_RECORD_MISC_GUEST_KERNEL) {
        const Binary *binary = model_binary_of(model, &mmap);
        const Thread *thread = current_thread(model, mmap.pid, mmap.tid);
        const ThreadView before = view_before_gap(model, thread, mmap.tid, moment);
        const bool is_unchanged =
            before.space && was_mapped(model, before.space, thread->since - 1, &mmap, binary);
        AddressSpace *space = thread->space;
        mmap_add(space, &mmap, binary, is_unchanged ? thread->since : moment);
        if (binary_is_jit(binary))
            jit_code_add_mapping(space, model->catalog, binary, moment);
    }
    return true;
}

/* A program that has set its title has it as its one word, which is left unquoted. */
static const char *command_line_of(Model *model, Bytes arguments)
{
    g_autoptr(GString) line = g_string_new(NULL);
    while (arguments.size && !arguments.data[arguments.size - 1])
        arguments.size--;
    for (size_t at = 0, size; at < arguments.size; at += size + 1) {
        g_autofree char *word = g_strndup((const char *)arguments.data + at, arguments.size - at);
        size = strlen(word);
        if (at)
            text_shell_word(g_string_append_c(line, ' '), word);
        else
            text_untrusted(line, word);
    }
    return line->len ? arena_strdup(&model->arena, line->str) : NULL;
}

/* Old kernels do not mark an exec, so a child's new name is all that tells of one. */
static bool may_have_executed(const ThreadLife *process)
{
    return process->execution->process != process && !process->execution->command_line;
}

/* An exec keeps the old mappings, as samples taken inside the system call still return to them. */
static bool apply_comm(Model *model, const Record *record, u64 moment)
{
    CommRecord comm;
    if (!record_decode_comm(record, &comm))
        return false;
    Thread *thread = current_thread(model, comm.pid, comm.tid);
    ThreadLife *life = thread->life;
    if (comm.arguments.size) {
        if (life->execution)
            life->execution->command_line = command_line_of(model, comm.arguments);
        return true;
    }
    if (life->execution && (record_is_exec(record) || may_have_executed(life)))
        life->execution =
            arena_copy(&model->arena,
                       &(Execution){.process = life, .earlier = life->execution, .since = moment},
                       sizeof(Execution));
    const char *name = model_comm(model, comm.name);
    const bool is_unchanged = view_before_gap(model, thread, comm.tid, moment).comm == name;
    rename_thread(model, thread, name, is_unchanged ? thread->since : moment);
    /* Another thread takes over this tid when it calls exec. */
    thread->space->users += thread->exited_at != 0;
    thread->exited_at = thread->life->exited_at = 0;
    return true;
}

static void release_space(Model *model, AddressSpace *space, u64 moment)
{
    if (--space->users)
        return;
    space->unused_since = moment;
    g_queue_push_tail(&model->unused, space);
}

static void end_thread(Model *model, Thread *thread, u64 moment)
{
    if (moment && !thread->exited_at)
        release_space(model, thread->space, moment);
    thread->exited_at = thread->life->exited_at = moment ?: thread->exited_at;
}

void model_drop_exited(Model *model, u64 moment)
{
    /* A thread can still be sampled for a while after its EXIT record. */
    for (AddressSpace *space; (space = g_queue_peek_head(&model->unused)) &&
                              time_between(space->unused_since, moment) > NS_PER_SECOND;) {
        g_queue_pop_head(&model->unused);
        /* Of a process that began before the recording, some threads may never have been listed. */
        if (space->users || space->has_unknown_thread || !space->parent)
            continue;
        address_space_clear(space);
        release_space(model, g_steal_pointer(&space->parent), space->unused_since);
    }
}

static bool apply_task(Model *model, const Record *record, u64 moment)
{
    TaskRecord task;
    if (!record_decode_task(record, &task))
        return false;
    if (record->type == PERF_RECORD_EXIT) {
        end_thread(model, current_thread(model, task.pid, task.tid), moment);
        return true;
    }
    /* An earlier thread with this tid, whose fork was lost, must not be mistaken for this one. */
    if (model->gaps->len)
        current_thread(model, task.pid, task.tid);
    if (model_ends_gap(model, moment))
        return true;
    const Thread *parent = current_thread(model, task.parent_pid, task.parent_tid);
    /* A fork that the recorder synthesized is followed by the mappings of its process. */
    bool inherits = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    AddressSpace *space = task.pid != task.tid
                              ? current_thread(model, task.pid, task.pid)->space
                              : new_space(model, task.pid, inherits ? parent->space : NULL, moment);
    Thread *child = start_thread(model, task.tid, space, moment);
    child->cgroup_namespace = parent->cgroup_namespace;
    child->life->born_at = moment;
    child->life->creator = parent->life;
    child->life->origin = moment ? parent->life->origin : child->life->process;
    if (parent->name)
        rename_thread(model, child, parent->name->text, 0);
    /* A process that was there before the recording runs a program of its own, named next. */
    if (child->life->execution && inherits && moment)
        child->life->execution = parent->life->process->execution;
    else if (child->life->execution)
        child->life->execution->comm = NULL;
    return true;
}

static bool apply_build_id(Model *model, const Record *record)
{
    BuildIdRecord entry;
    if (!record_decode_build_id(record, &entry))
        return false;
    const Binary *known = catalog_set_build_id(model->catalog, entry.path, &entry.id,
                                               entry.cpu_mode == PERF_RECORD_MISC_KERNEL);
    if (known && binary_is_jit(known))
        jit_code_reload(current_thread(model, known->identity.pid, known->identity.pid)->space,
                        model->catalog, known);
    return true;
}

static bool apply_gap(Model *model, const Record *record, u64 moment)
{
    u64 since;
    if (!record_decode_gap(record, &since))
        return false;
    const u64 earliest =
        model->gaps->len ? g_array_index(model->gaps, Gap, model->gaps->len - 1).until : 0;
    /* The record at `since` is the last one not lost. Without times, only the order is known. */
    ARRAY_ADD(Gap, model->gaps, .since = since ? MIN(MAX(since, earliest), moment - 1) + 1 : moment,
              .until = moment);
    return true;
}

static bool apply_cgroup(Model *model, const Record *record)
{
    Cursor body = record_body(record);
    const u64 id = cursor_u64(&body);
    const char *path = cursor_string(&body);
    if (!body.overrun)
        *(const char **)intern(model->cgroups, &id, sizeof id) =
            text_printable(&model->arena, path);
    return !body.overrun;
}

static bool apply_namespaces(Model *model, const Record *record, u64 moment)
{
    Cursor body = record_body(record);
    const i32 pid = (i32)cursor_u32(&body), tid = (i32)cursor_u32(&body);
    const Words links = cursor_words(&body, cursor_u64(&body), 2);
    const size_t at = (size_t)2 * CGROUP_NS_INDEX;
    if (at < links.count)
        set_cgroup_namespace(model, current_thread(model, pid, tid),
                             (NamespaceId){.device = (u32)words_at(links, at),
                                           .inode = (u32)words_at(links, at + 1)},
                             moment);
    return !body.overrun;
}

bool model_wants(const Record *record)
{
    const u32 type = record->type;
    u64 since;
    return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
           type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_KSYMBOL ||
           type == PERF_RECORD_CGROUP || type == PERF_RECORD_NAMESPACES ||
           type == RECORD_BUILD_ID || record_decode_gap(record, &since);
}

bool model_apply(Model *model, const Record *record, u64 moment)
{
    switch (record->type) {
    case PERF_RECORD_COMM:
        return apply_comm(model, record, moment);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return apply_task(model, record, moment);
    case PERF_RECORD_KSYMBOL:
        return kernel_apply_ksymbol(&model->kernel, model->catalog, record, moment);
    case PERF_RECORD_CGROUP:
        return apply_cgroup(model, record);
    case PERF_RECORD_NAMESPACES:
        return apply_namespaces(model, record, moment);
    case PERF_RECORD_LOST:
        return apply_gap(model, record, moment);
    case RECORD_BUILD_ID:
        return apply_build_id(model, record);
    default:
        return apply_mmap(model, record, moment);
    }
}

static const Thread *thread_at(const Model *model, i32 tid, u64 moment, ThreadView *view)
{
    Thread **latest = intern_find(model->threads, &tid, sizeof tid);
    const Thread *thread = latest ? *latest : NULL;
    for (; thread && thread->since > moment && thread->earlier; thread = thread->earlier)
        view->until = MIN(view->until, thread->since);
    if (!thread)
        return NULL;
    const u64 until = known_until(model, thread);
    view->since = MAX(view->since, thread->earlier ? thread->since : 0);
    if (moment >= until && until != UINT64_MAX) {
        view->since = MAX(view->since, until);
        return NULL;
    }
    view->until = MIN(view->until, until);
    view->space = thread->space;
    view->life = thread->life;
    return thread;
}

ThreadView model_thread(const Model *model, i32 pid, i32 tid, u64 moment)
{
    ThreadView view = {.until = UINT64_MAX};
    const Thread *thread = thread_at(model, tid, moment, &view);
    if (!thread) {
        const Thread *leader = thread_at(model, pid, moment, &view);
        if (leader)
            leader->space->has_unknown_thread = true;
        view.life = NULL;
        return view;
    }
    const ThreadName *name = thread->name;
    for (; name && name->since > moment; name = name->earlier) {
        view.first_comm = thread->is_resumed ? NULL : name->text;
        view.until = MIN(view.until, name->since);
    }
    if (name) {
        view.comm = name->text;
        view.since = MAX(view.since, name->since);
    }
    const ThreadNamespace *entered = thread->cgroup_namespace;
    for (; entered && entered->since > moment; entered = entered->earlier)
        view.until = MIN(view.until, entered->since);
    if (entered) {
        view.cgroup_namespace = entered->id;
        view.since = MAX(view.since, entered->since);
    }
    return view;
}

const char *model_cgroup_path(const Model *model, u64 id)
{
    const char **path = intern_find(model->cgroups, &id, sizeof id);
    return path ? *path : NULL;
}

bool model_comm_was_replaced(const Model *model, const char *comm)
{
    return comm && !comm_info_of(model, comm)->thread_count;
}

const char *model_raw_comm(const Model *model, const char *comm)
{
    return comm_info_of(model, comm)->raw;
}

const AddressSpace *model_kernel(const Model *model)
{
    return &model->kernel;
}

const AddressSpace *model_guest_space(const Model *model, const AddressSpace *hypervisor,
                                      u16 cpu_mode)
{
    if (cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL && cpu_mode != PERF_RECORD_MISC_GUEST_USER)
        return NULL;
    if (catalog_options(model->catalog)->guests.shares_code)
        return hypervisor;
    if (cpu_mode == PERF_RECORD_MISC_GUEST_USER)
        return NULL;
    return g_hash_table_lookup(model->guest_kernels,
                               GINT_TO_POINTER(hypervisor ? hypervisor->pid : 0))
               ?: g_hash_table_lookup(model->guest_kernels, NULL);
}
