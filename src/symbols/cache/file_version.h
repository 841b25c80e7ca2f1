/* A file that has no build id may be written over in place. Then only its times tell whether it
 * still is what a process mapped. All times here are in nanoseconds since 1970. */
#pragma once

#include "perfdata/record.h"
#include "symbols/elf/elf_file.h"

/* A mark goes in the top half of a mapping's generation. The first version's is 0, and later ones'
 * are odd. This one is for a version that was gone before it could be held. */
#define MARK_OF_LOST_VERSION (G_MAXUINT32 - 1)

static inline bool generation_is_lost(u64 generation)
{
    return generation >> 32 == MARK_OF_LOST_VERSION;
}

typedef struct {
    u64 since; /* 0 if it is not known, or the mapping is older than the recording */
    u64 until; /* its process had not ended by then */
} MappingTimes;

typedef struct {
    struct stat status;
    u64 born_at; /* 0 if it is not known */
    u64 seen_at; /* when the file last was so; 0 if there is no such version */
    u32 mark;
    bool is_held;
} FileVersion;

/* What is known of one inode. */
typedef struct {
    FileVersion latest;
    u64 missed_at; /* the first mapping for which no file was found */
    bool is_rewritten;
} FileVersions;

/* Whether the latest version is known, without another look, to be what was mapped. */
bool file_versions_cover(const FileVersions *versions, MappingTimes times);
/* Takes in how the file was at `now`. It must be held open. */
void file_versions_see(FileVersions *versions, const ElfFile *file, u64 now);
/* Whether the version that has just been seen is what was mapped. */
bool file_versions_fit(FileVersions *versions, const MmapRecord *mapping, MappingTimes times);
/* The mark for a mapping whose file cannot be opened as ELF. */
u32 file_versions_miss(FileVersions *versions, const MmapRecord *mapping, MappingTimes times);
