/* What a recording says about a binary, and the options for finding its symbols. */
#pragma once

#include "base/build_id.h"
#include "base/os/thread_pool.h"
#include "perfdata/archive/perf_archive.h"
#include "symbols/cache/derived_cache.h"
#include "symbols/search/debuginfod.h"

typedef enum {
    /* For these, an offset is a position in the file. */
    BINARY_FILE,
    BINARY_VDSO,
    /* For these, an offset is the address at run time. */
    BINARY_UNKNOWN,
    BINARY_MEMORY,
    BINARY_JIT,
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_GUEST_KERNEL, /* includes its modules */
    BINARY_KERNEL_CODE,  /* one generated function, such as a BPF program */
    BINARY_MARK,         /* no code, only a name to show in a stack */
    /* An offset is a position among all the dump's functions, laid end to end. */
    BINARY_JIT_DUMP,
} BinaryKind;

/* How much to find out about an address. Each level costs more than the one before. */
typedef enum {
    DETAIL_SYMBOLS = 1 << 0,
    DETAIL_INLINES = 1 << 1,
    DETAIL_LINES = 1 << 2,
    DETAIL_VARIABLES = 1 << 3,
} SymbolDetail;

/* Where the names of virtual machines' code come from. */
typedef struct {
    const char *kallsyms; /* for every guest that `mount` has no folder for */
    const char *mount;    /* has each guest's root, under its hypervisor's pid */
    bool shares_code;     /* a guest runs code that its hypervisor has at the same address */
} GuestNaming;

typedef struct {
    /* From the user. */
    const char *symfs, *vmlinux, *kallsyms;
    bool is_symfs_flat; /* it has files under their last names alone */
    bool ignore_vmlinux, demangle, force;
    Choice demangle_kernel; /* as `demangle`, unless it is set */
    GuestNaming guests;
    MessageFunction *explain; /* for -v; else NULL */
    DerivedCache derived_cache;
    /* From the command. */
    SymbolDetail detail;
    bool names_guests;
    Debuginfod *debuginfod; /* NULL: nothing is fetched */
    Pool *pool;             /* shares out the reading of a large binary; may be NULL */
    bool is_recording, ignores_jit_dumps, wants_jit_inlines;
    bool is_live; /* the processes still run, and their JIT files grow */
    /* From the recording; NULL or 0 where it does not say. */
    const char *hostname, *os_release;
    const char *kcore, *kcore_kallsyms; /* the copies that perf record --kcore made */
    u64 ended_at;                       /* nanoseconds since 1970 */
    bool mappings_have_build_ids, has_monotonic_clock, is_streamed;
    BuildId kernel_build_id;
    const PerfArchive *archive;
    /* From the catalog. */
    char *cache;
} NamingOptions;

/* What the recording says about a binary. */
typedef struct {
    BinaryKind kind;
    const char *path;
    BuildId build_id;
    u64 device, inode, generation;
    i32 pid;            /* for JIT code or a jitdump; for a guest, its hypervisor's */
    u64 start, size;    /* for kernel code: where it was mapped */
    const char *anchor; /* for the kernel itself: a symbol, and its address */
    u64 anchor_address;
    BuildId copy_id;  /* its id in the cache, if another file there has its build id */
    i64 clock_offset; /* for a jitdump: how far its time namespace is ahead */
} BinaryIdentity;

static inline bool binary_kind_is_file(BinaryKind kind)
{
    return kind <= BINARY_VDSO;
}

static inline bool binary_is_demangled(const BinaryIdentity *identity, const NamingOptions *options)
{
    const bool is_kernel = identity->kind >= BINARY_KERNEL && identity->kind <= BINARY_KERNEL_CODE;
    return is_kernel ? choice_or(options->demangle_kernel, options->demangle) : options->demangle;
}

/* A hash of what distinguishes a file from the others in one recording. Recordings store it. */
BuildId binary_identity_key(const BinaryIdentity *identity);

/* The path under which a recording lists the id of a file's cached copy, if that is not the build
 * id. This is an ordinary build-id entry, as perf inject crashes on a feature that it does not
 * know. */
#define STAND_IN_PREFIX "[kept:"
char *binary_stand_in_path(const BinaryIdentity *identity);
