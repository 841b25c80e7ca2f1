/* What each kind of side-band record changes in the model. */
#include "process/model.h"

#include "base/text.h"
#include "process/jit_code.h"
#include "process/kernel_mappings.h"
#include "process/mmap_identity.h"
#include "process/model_state.h"

/* What is the same on both sides of a gap is assumed to have held during it. For a record that ends
 * a gap, returns the thread's view from before the gap; otherwise an empty view. */
static ThreadView view_before_gap(const Model *model, const Thread *thread, i32 tid, u64 moment)
{
    return thread->is_resumed && thread->since && model_ends_gap(model, moment)
               ? model_thread(model, thread->space->pid, tid, thread->since - 1)
               : (ThreadView){0};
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
        const Thread *thread = model_current_thread(model, mmap.pid, mmap.tid);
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
    Thread *thread = model_current_thread(model, comm.pid, comm.tid);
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
    model_rename_thread(model, thread, name, is_unchanged ? thread->since : moment);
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
        end_thread(model, model_current_thread(model, task.pid, task.tid), moment);
        return true;
    }
    /* An earlier thread with this tid, whose fork was lost, must not be mistaken for this one. */
    if (model->gaps->len)
        model_current_thread(model, task.pid, task.tid);
    if (model_ends_gap(model, moment))
        return true;
    const Thread *parent = model_current_thread(model, task.parent_pid, task.parent_tid);
    /* A fork that the recorder synthesized is followed by the mappings of its process. */
    bool inherits = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
    AddressSpace *space =
        task.pid != task.tid
            ? model_current_thread(model, task.pid, task.pid)->space
            : model_new_space(model, task.pid, inherits ? parent->space : NULL, moment);
    Thread *child = model_start_thread(model, task.tid, space, moment);
    child->cgroup_namespace = parent->cgroup_namespace;
    child->life->born_at = moment;
    child->life->creator = parent->life;
    child->life->origin = moment ? parent->life->origin : child->life->process;
    if (parent->name)
        model_rename_thread(model, child, parent->name->text, 0);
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
        jit_code_reload(
            model_current_thread(model, known->identity.pid, known->identity.pid)->space,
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
        model_set_cgroup_namespace(model, model_current_thread(model, pid, tid),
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
