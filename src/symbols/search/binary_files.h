/* The state of the search for one binary's files: what to look for, which files were used, and
 * why one was refused. The binary's lock must be held. */
#pragma once

#include "symbols/binary_identity.h"
#include "symbols/elf/elf_file.h"

typedef struct {
    const BinaryIdentity *identity;
    const NamingOptions *options;
    const char *short_name;
    GArray *used;        /* CachedFile: what `perch archive` must pack */
    GPtrArray *refusals; /* for -v: each path that was tried in vain, with the reason; or NULL */
    char *warning;       /* why names are missing, if the user can do something about it */
} BinaryFiles;

void binary_files_clear(BinaryFiles *files);
void binary_files_warn(BinaryFiles *files, const char *format, ...) G_GNUC_PRINTF(2, 3);

void binary_files_note_refusal(BinaryFiles *files, const char *path, const char *reason);

/* Finds a file in the archive that is being read, if there is one. A NULL key means the binary's
 * own: its id in the cache, or else a hash of its identity. */
GBytes *binary_files_archived(const BinaryFiles *files, const BuildId *key, const char *item);
ElfFile *binary_files_archived_elf(const BinaryFiles *files, const BuildId *key, const char *item);
BuildId binary_files_key(const BinaryFiles *files);

/* Adds a file to `used`, unless it is NULL. The second function returns its `file`. */
void binary_files_use(BinaryFiles *files, const BuildId *key, const char *item, GBytes *content);
ElfFile *binary_files_use_elf(BinaryFiles *files, const BuildId *key, const char *item,
                              ElfFile *file);
/* Appends `used` to the CachedFiles of an archive. If another binary has a different file under
 * the same build id, this one's goes under the hash of its identity. */
void binary_files_list(const BinaryFiles *files, GArray *archived);
