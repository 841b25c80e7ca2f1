#include "commands/lock/owner_probes.h"

#include "base/file/file.h"
#include "base/text.h"
#include "probe/temporary.h"
#include "system/btf.h"

#include <fcntl.h>
#include <linux/btf.h>

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

enum { LOCK, OWNER, OWNER_AGAIN, NEAR_PID, NEAR_COMM };

/* `owner` points at a task, but has flags in its low bits, which a probe cannot clear. So the probe
 * starts this many bytes before a member, and the flags say where in those bytes the member is. */
enum { OWNER_FLAGS = 7 };
/* Readers share an rwsem, and its `owner` is then only one that has held it at some time. */
enum { RWSEM_READER_OWNED = 1 };

typedef struct {
    const char *structure, *member;
    i64 offset; /* -1 until it is found */
} Member;

enum { MUTEX_OWNER, RWSEM_OWNER, TASK_PID, TASK_COMM, MEMBER_COUNT };

static void find_in_structure(const BtfReader *reader, BtfType type, Member *member)
{
    for (u32 i = 0; i < type.member_count; i++) {
        const char *name = btf_name(reader, cursor_u32(&type.details));
        cursor_u32(&type.details); /* its type */
        const u32 place = cursor_u32(&type.details);
        if (g_strcmp0(name, member->member) == 0)
            member->offset = BTF_MEMBER_BIT_OFFSET(place) / CHAR_BIT;
    }
}

static bool find_members(Member members[MEMBER_COUNT], GError **error)
{
    g_autoptr(GBytes) btf = file_read_at(AT_FDCWD, KERNEL_BTF);
    BtfReader reader = btf_reader(bytes_view(btf));
    for (BtfType type; btf_next_type(&reader, &type);)
        for (unsigned i = 0; type.kind == BTF_KIND_STRUCT && i < MEMBER_COUNT; i++)
            if (g_strcmp0(btf_name(&reader, type.name), members[i].structure) == 0)
                find_in_structure(&reader, type, &members[i]);
    for (unsigned i = 0; i < MEMBER_COUNT; i++)
        if (members[i].offset < 0)
            return fail(
                error, ERROR_UNSUPPORTED,
                "--lock-owner cannot find the %s of a struct %s in " KERNEL_BTF
                " (it needs CONFIG_DEBUG_INFO_BTF, and no PREEMPT_RT; -t shows the waiters)",
                members[i].member, members[i].structure);
    return true;
}

/* The kernel fetches these in order, so an owner that is the same at both ends was so between. */
static char *fetch_arguments(const Member *members, i64 owner)
{
    g_autofree char *task = g_strdup_printf("+%" PRIi64 "($arg1)", owner);
    return g_strdup_printf("lock=$arg1 owner=%s near_pid=%+" PRIi64
                           "(%s):u8[%zu] near_comm=%+" PRIi64 "(%s):u8[%d] owner_again=%s",
                           task, members[TASK_PID].offset - OWNER_FLAGS, task,
                           OWNER_FLAGS + sizeof(i32), members[TASK_COMM].offset - OWNER_FLAGS, task,
                           OWNER_FLAGS + OWNER_COMM_SIZE, task);
}

static bool select_probe(Selection *selection, ProbeDefinition probe, const char *functions,
                         MessageFunction *warn, GError **error)
{
    g_auto(GStrv) places = g_strsplit(functions, " ", -1);
    g_autofree char *event = NULL;
    for (char **place = places; *place; place++) {
        g_autoptr(GError) refusal = NULL;
        probe.place = *place;
        g_autofree char *added = temporary_probes_add(selection->probes, &probe, &refusal);
        if (!added && !event)
            return fail(error, refusal->code, "--lock-owner: %s", refusal->message);
        if (!added)
            warn("warning: %s cannot be probed, so some owners will be unknown", *place);
        event = event ?: g_strconcat(added, "/call-graph=no/", NULL);
    }
    selection_add(selection, (SelectionStep){.kind = STEP_EVENTS, .text = g_intern_string(event)});
    return true;
}

bool owner_probes_select(Selection *selection, MessageFunction *warn, GError **error)
{
    Member members[MEMBER_COUNT] = {[MUTEX_OWNER] = {"mutex", "owner", -1},
                                    [RWSEM_OWNER] = {"rw_semaphore", "owner", -1},
                                    [TASK_PID] = {"task_struct", "pid", -1},
                                    [TASK_COMM] = {"task_struct", "comm", -1}};
    if (!find_members(members, error))
        return false;
    selection->probes = selection->probes ?: temporary_probes_new();
    g_autofree char *of_mutex = fetch_arguments(members, members[MUTEX_OWNER].offset),
                    *of_rwsem = fetch_arguments(members, members[RWSEM_OWNER].offset);
    const ProbeDefinition mutex = {.kind = PROBE_KERNEL,
                                   .event = MUTEX_OWNER_EVENT,
                                   .arguments = of_mutex},
                          rwsem = {.kind = PROBE_KERNEL,
                                   .event = RWSEM_OWNER_EVENT,
                                   .arguments = of_rwsem};
    return select_probe(selection, mutex,
                        "__mutex_lock_slowpath __mutex_lock_killable_slowpath "
                        "__mutex_lock_interruptible_slowpath",
                        warn, error) &&
           select_probe(selection, rwsem, "rwsem_down_write_slowpath rwsem_down_read_slowpath",
                        warn, error);
}

static Bytes member_in(const TraceHit *hit, unsigned field, u64 flags, size_t size)
{
    return bytes_slice(trace_field_bytes(&hit->binding->fields[field], hit->sample->raw),
                       OWNER_FLAGS - flags, size);
}

LockOwner lock_owner_of_hit(const TraceHit *hit, bool is_rwsem)
{
    LockOwner owner = {.lock = hit_number(hit, LOCK), .tid = UNKNOWN_OWNER};
    const u64 word = hit_number(hit, OWNER), flags = word & OWNER_FLAGS;
    const Bytes pid = member_in(hit, NEAR_PID, flags, sizeof owner.tid),
                comm = member_in(hit, NEAR_COMM, flags, sizeof owner.comm);
    if (word == flags || word != hit_number(hit, OWNER_AGAIN) || !pid.data || !comm.data ||
        (is_rwsem && flags & RWSEM_READER_OWNED))
        return owner;
    const i32 tid = (i32)load_u32(pid.data, hit->binding->fields[NEAR_PID].swap);
    owner.tid = tid > 0 ? tid : UNKNOWN_OWNER;
    memcpy(owner.comm, comm.data, sizeof owner.comm - 1);
    return owner;
}
