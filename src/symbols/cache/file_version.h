/* Versions of a file that has no build id and may be overwritten in place. Only its timestamps show
 * whether it is still what a process mapped. All times here are in nanoseconds since 1970. */
#pragma once

#include "perfdata/record.h"
#include "symbols/elf/elf_file.h"

/* A version's mark goes in the top half of a mapping's inode generation. The first version's mark
 * is 0, and later ones are odd. This mark is for a version that was gone before it could be
 * held. */
#define MARK_OF_LOST_VERSION (G_MAXUINT32 - 1)

static inline bool generation_is_lost(u64 generation)
{
    return generation >> 32 == MARK_OF_LOST_VERSION;
}

typedef struct {
    u64 since; /* 0 if unknown, or if the mapping is older than the recording */
    u64 until; /* the process was still running at this time */
} MappingTimes;

typedef struct {
    struct stat status;
    u64 born_at; /* 0 if unknown */
    u64 seen_at; /* when the file last had this status; 0 if never seen */
    u32 mark;
    bool is_held;
} FileVersion;

/* What is known about one inode. */
typedef struct {
    FileVersion latest;
    u64 missed_at; /* the time of the first mapping for which no file was found */
    bool is_rewritten;
} FileVersions;

/* Whether the latest version is certainly what was mapped, without checking the file again. */
bool file_versions_cover(const FileVersions *versions, MappingTimes times);
/* Notes the file's status at `now`. The file must be held open. */
void file_versions_update(FileVersions *versions, const ElfFile *file, u64 now);
/* Whether the version from the last file_versions_update is what was mapped. */
bool file_versions_match(FileVersions *versions, const MmapRecord *mapping, MappingTimes times);
/* The mark for a mapping whose file cannot be opened as ELF. */
u32 file_versions_mark_missing(FileVersions *versions, const MmapRecord *mapping,
                               MappingTimes times);
