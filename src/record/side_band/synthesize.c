#include "record/side_band/synthesize.h"

#include "perfdata/pack.h"
#include "record/jit/jit_files.h"
#include "symbols/cache/mapped_file.h"
#include "system/process.h"

#include <sys/mman.h>

typedef struct {
    bool is_read, is_elf;
    BuildId id;
} KnownFile;

InternTable *synthesize_build_ids_new(void)
{
    return intern_table_new(sizeof(KnownFile));
}

static const KnownFile *identify_file(InternTable *files, const MmapRecord *mmap)
{
    const u64 key[] = {mmap->major, mmap->minor, mmap->inode};
    KnownFile *known = intern(files, key, sizeof key);
    if (!known->is_read) {
        g_autoptr(ElfFile) file = mapped_file_open(mmap);
        known->is_read = true;
        known->is_elf = file;
        known->id = file ? file->build_id : (BuildId){0};
    }
    return known;
}

/* `tid` is a thread that has not exited. */
static void synthesize_mappings(pid_t pid, pid_t tid, const Event *event, InternTable *build_ids,
                                GByteArray *out)
{
    g_autofree char *text = process_read_maps(pid, tid);
    const bool has_dump = text && g_pattern_match_simple("*/jit-*.dump*", text);
    MmapRecord mmap;
    for (char *rest = text; process_next_mapping(&rest, &mmap);) {
        if (!(mmap.protection & PROT_EXEC) &&
            !(event->attr.flags & ATTR_MMAP_DATA && mmap.protection))
            continue;
        mmap.pid = pid;
        mmap.tid = tid;
        if (mmap.inode && event->attr.flags & ATTR_BUILD_ID)
            mmap.build_id = identify_file(build_ids, &mmap)->id;
        /* HeldBinaries marks the kernel's records, but sees these only once they are written. */
        if (!jit_files_mark_dump(&mmap) && mmap.inode && mmap.protection & PROT_EXEC &&
            !identify_file(build_ids, &mmap)->is_elf)
            jit_files_mark_code(&mmap, has_dump);
        mmap.tid = pid;
        pack_mmap(out, event, &mmap, PERF_RECORD_MISC_USER);
    }
}

void synthesize_namespaces(pid_t pid, pid_t tid, const Event *event, GByteArray *out)
{
    if (!(event->attr.flags & ATTR_NAMESPACES))
        return;
    /* In the order of the kernel's records. */
    static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    size_t start = pack_record_start(out, PERF_RECORD_NAMESPACES, 0);
    pack_u32(out, (u32)pid);
    pack_u32(out, (u32)tid);
    pack_u64(out, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", tid, names[i]);
        struct stat status;
        const bool is_known = stat(path, &status) == 0;
        pack_u64(out, is_known ? status.st_dev : 0);
        pack_u64(out, is_known ? status.st_ino : 0);
    }
    pack_record_end(out, start, event);
}

static void synthesize_thread(const ThreadStatus *thread, const Event *event, GByteArray *out)
{
    const pid_t parent = thread->tid == thread->pid ? thread->parent : thread->pid;
    pack_fork(
        out, event,
        &(TaskRecord){
            .pid = thread->pid, .parent_pid = parent, .tid = thread->tid, .parent_tid = parent});
    pack_comm(out, event,
              &(CommRecord){.pid = thread->pid, .tid = thread->tid, .name = thread->comm});
    synthesize_namespaces(thread->pid, thread->tid, event, out);
}

pid_t synthesize_threads(pid_t pid, const Event *event, GByteArray *out)
{
    ThreadStatus thread;
    if (!thread_status(pid, &thread) || thread.pid != pid)
        return 0;
    synthesize_thread(&thread, event, out);
    pid_t live = thread.has_exited ? 0 : pid;
    g_autoptr(GArray) tids = thread.thread_count > 1 ? process_thread_ids(pid) : ARRAY_OF(pid_t);
    FOR_EACH(pid_t, tid, tids) {
        if (*tid == pid || !thread_status(*tid, &thread) || thread.has_exited)
            continue;
        synthesize_thread(&thread, event, out);
        live = live ?: *tid;
    }
    return live;
}

void synthesize_process(pid_t pid, const Event *event, InternTable *build_ids, GByteArray *out)
{
    const pid_t live = synthesize_threads(pid, event, out);
    if (live)
        synthesize_mappings(pid, live, event, build_ids, out);
}
