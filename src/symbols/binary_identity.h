/* What a recording says about a binary, and the options for finding its symbols. */
#pragma once

#include "base/build_id.h"
#include "perfdata/archive/perf_archive.h"
#include "symbols/search/debuginfod.h"

typedef enum {
    /* An offset is a place in the file. */
    BINARY_FILE,
    BINARY_VDSO,
    /* An offset is the address at run time. */
    BINARY_UNKNOWN,
    BINARY_MEMORY,
    BINARY_JIT,
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_GUEST_KERNEL, /* with its modules */
    BINARY_KERNEL_CODE,  /* one function that the kernel made, such as a BPF program */
    BINARY_MARK,         /* no code, but a name to show in a stack */
    /* An offset is a place among all the functions that it lists, laid end to end. */
    BINARY_JIT_DUMP,
} BinaryKind;

/* How much to find out about an address. Each costs more than the one before. */
typedef enum {
    DETAIL_SYMBOLS = 1 << 0,
    DETAIL_INLINES = 1 << 1,
    DETAIL_LINES = 1 << 2,
    DETAIL_VARIABLES = 1 << 3,
} Detail;

typedef struct {
    /* From the user. */
    const char *symfs, *vmlinux, *kallsyms;
    bool ignore_vmlinux, demangle, force;
    /* From the command. */
    Detail detail;
    bool names_guests;
    const char *guest_kallsyms;
    Debuginfod *debuginfod; /* NULL: nothing is fetched */
    bool is_recording, ignores_jit_dumps, wants_jit_inlines;
    bool is_live; /* its processes run on, and their JIT files grow */
    /* From the recording; NULL or 0 where it does not say. */
    const char *hostname, *os_release;
    u64 ended_at; /* nanoseconds since 1970 */
    bool mappings_have_build_ids, has_monotonic_clock, is_streamed;
    BuildId kernel_build_id;
    const PerfArchive *archive;
    /* From the catalog. */
    char *cache;
} NamingOptions;

/* What the recording says of a binary. */
typedef struct {
    BinaryKind kind;
    const char *path;
    BuildId build_id;
    u64 device, inode, generation;
    i32 pid;            /* of JIT code, or a dump of it */
    u64 start, size;    /* in the kernel: where it was mapped */
    const char *anchor; /* of the kernel proper: a symbol, and where that was */
    u64 anchor_address;
    BuildId copy_id;  /* that it is cached under, where another file had taken its build id */
    i64 clock_offset; /* of a dump: how far its process's time namespace is ahead */
} BinaryIdentity;

static inline bool binary_kind_is_file(BinaryKind kind)
{
    return kind <= BINARY_VDSO;
}

/* A hash of what tells a file from others in one recording. Recordings store it. */
BuildId binary_identity_key(const BinaryIdentity *identity);

/* The name under which a recording lists the id of a file's copy in the cache, if that is not its
 * build id. It is an entry
 * of the usual list, since perf inject crashes on a feature that it does not know. */
#define STAND_IN_PREFIX "[kept:"
char *binary_stand_in_path(const BinaryIdentity *identity);
