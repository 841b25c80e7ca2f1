#include "process/model.h"

#include "base/text.h"
#include "process/model_state.h"

AddressSpace *model_new_space(Model *model, i32 pid, AddressSpace *parent, u64 moment)
{
    if (parent)
        parent->users++;
    AddressSpace *space = arena_copy(
        &model->arena, &(AddressSpace){.parent = parent, .forked_at = moment, .pid = pid},
        sizeof(AddressSpace));
    g_ptr_array_add(model->spaces, space);
    return space;
}

Thread *model_start_thread(Model *model, i32 tid, AddressSpace *space, u64 moment)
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

u64 model_known_until(const Model *model, const Thread *thread)
{
    return thread->next_gap < model->gaps->len && thread->space->pid
               ? g_array_index(model->gaps, Gap, thread->next_gap).since
               : UINT64_MAX;
}

Thread *model_current_thread(Model *model, i32 pid, i32 tid)
{
    Thread **latest = intern_find(model->threads, &tid, sizeof tid);
    const u64 since = latest ? model_known_until(model, *latest) : 0;
    if (since == UINT64_MAX)
        return *latest;
    Thread *thread = model_start_thread(model, tid,
                                        pid == tid ? model_new_space(model, pid, NULL, 0)
                                                   : model_current_thread(model, pid, pid)->space,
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

static CommInfo *comm_info_of(const Model *model, const char *comm)
{
    return intern_find(model->comm_info, (const void *)&comm, sizeof comm);
}

void model_rename_thread(Model *model, Thread *thread, const char *text, u64 moment)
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

void model_set_cgroup_namespace(Model *model, Thread *thread, NamespaceId id, u64 moment)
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
    AddressSpace *space = model_new_space(model, -1, NULL, 0);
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
    model_rename_thread(model, model_current_thread(model, 0, 0), model_comm(model, "swapper"), 0);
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

static const Thread *thread_at(const Model *model, i32 tid, u64 moment, ThreadView *view)
{
    Thread **latest = intern_find(model->threads, &tid, sizeof tid);
    const Thread *thread = latest ? *latest : NULL;
    for (; thread && thread->since > moment && thread->earlier; thread = thread->earlier)
        view->until = MIN(view->until, thread->since);
    if (!thread)
        return NULL;
    const u64 until = model_known_until(model, thread);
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
