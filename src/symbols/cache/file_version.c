#include "symbols/cache/file_version.h"

#include "base/file/file.h"

#include <fcntl.h>
#include <time.h>

/* How long after its timestamp a change may really have happened. The clock for timestamps moves
 * only at each tick, and by whole ticks. Some file systems keep only seconds. */
static u64 stamp_error(const struct stat *status)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    return 2 * timespec_ns(tick) + (status->st_ctim.tv_nsec ? 0 : NS_PER_SECOND);
}

/* Uses the ctime, as `cp -p` restores the mtime; but unlinking a file also sets its ctime. */
static u64 changed_at(const struct stat *status)
{
    return timespec_ns(status->st_nlink ? status->st_ctim : status->st_mtim);
}

static u64 stable_since(const struct stat *status)
{
    return changed_at(status) + stamp_error(status);
}

bool file_versions_cover(const FileVersions *versions, MappingTimes times)
{
    const FileVersion *latest = &versions->latest;
    return latest->is_held && times.since <= latest->seen_at &&
           stable_since(&latest->status) <= times.since;
}

static u64 birth_of(int fd)
{
    struct statx status;
    return statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 && status.stx_mask & STATX_BTIME
               ? (u64)status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec
               : 0;
}

void file_versions_update(FileVersions *versions, const ElfFile *file, u64 now)
{
    FileVersion *latest = &versions->latest;
    const struct stat *status = &file->status;
    const bool is_first = !latest->seen_at;
    const bool looks_same = !is_first && changed_at(status) == changed_at(&latest->status) &&
                            status->st_size == latest->status.st_size;
    /* A write just after a check can get the same timestamp as one just before. */
    if (looks_same && (latest->seen_at >= stable_since(status) || now < changed_at(status))) {
        latest->seen_at = now;
        return;
    }
    versions->is_rewritten |= !is_first && !looks_same;
    const bool needs_no_mark =
        is_first && (!versions->missed_at || stable_since(status) <= versions->missed_at);
    *latest = (FileVersion){.status = *status,
                            .born_at = birth_of(file->held),
                            .seen_at = now,
                            .mark = needs_no_mark ? 0 : (u32)(now ^ now >> 32) | 1};
}

/* The kernel lets nobody write to a running program's file. Without `as_program`, this only checks
 * that the process still exists. */
static bool is_running(const FileVersion *version, const MmapRecord *mapping, bool as_program)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", mapping->tid);
    struct stat program;
    return stat(path, &program) == 0 && (!as_program || file_is_same(&program, &version->status));
}

bool file_versions_match(FileVersions *versions, const MmapRecord *mapping, MappingTimes times)
{
    const FileVersion *latest = &versions->latest;
    const u64 changed = changed_at(&latest->status), stable = stable_since(&latest->status);
    /* A timestamp in the future is from a file server's clock, and proves nothing. */
    if (!times.since || stable <= times.since || changed > latest->seen_at + NS_PER_SECOND)
        return true;
    if (changed > times.since) {
        const bool is_intact = is_running(latest, mapping, true);
        versions->is_rewritten |= !is_intact;
        return is_intact;
    }
    /* The timestamp may be from a write just before the mapping, or just after a very short process
     * ended. Assume that a new file was written only once. */
    const bool is_new = !versions->is_rewritten && latest->born_at &&
                        time_between(latest->born_at, changed) < NS_PER_SECOND;
    return is_new || times.until >= stable || is_running(latest, mapping, false);
}

u32 file_versions_mark_missing(FileVersions *versions, const MmapRecord *mapping,
                               MappingTimes times)
{
    if (!times.since)
        return versions->latest.is_held ? versions->latest.mark : 0;
    /* The file may be half written now, and would be mistaken for the mapped one once complete. */
    struct stat status;
    if (versions->latest.seen_at ||
        (stat(mapping->path, &status) == 0 && (u32)status.st_ino == (u32)mapping->inode &&
         stable_since(&status) > times.since))
        return MARK_OF_LOST_VERSION;
    versions->missed_at = versions->missed_at ?: times.since;
    return 0;
}
