/* The model without its history, with which a live view keeps its memory bounded. */
#include "process/model.h"

#include "process/model_state.h"

enum { MANY_MAPPINGS = 500 };

Model *model_copy_latest(const Model *model, u64 moment, RangeFinder *find_mapped, u64 *size)
{
    Model *pruned = model_new(model->catalog, model->is_64_bit);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    *size = address_space_copy_latest(&pruned->kernel, &model->kernel, NULL, 0);
    FOR_EACH_POINTER(LatestThread, latest, intern_values(model->threads)) {
        const Thread *thread = *latest;
        if ((thread->exited_at && thread->exited_at < moment) ||
            model_known_until(model, thread) != UINT64_MAX ||
            g_hash_table_contains(copies, thread->space))
            continue;
        AddressSpace *copy = model_new_space(pruned, thread->space->pid, NULL, 0);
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
        if (copy && model_known_until(model, *latest) == UINT64_MAX &&
            (copy->pid == tid || !exited_at || exited_at >= moment)) {
            Thread *thread = model_start_thread(pruned, tid, copy, 0);
            thread->exited_at = exited_at;
            if ((*latest)->name)
                model_rename_thread(
                    pruned, thread,
                    model_comm(pruned, model_raw_comm(model, (*latest)->name->text)), 0);
            if ((*latest)->cgroup_namespace)
                model_set_cgroup_namespace(pruned, thread, (*latest)->cgroup_namespace->id, 0);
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
