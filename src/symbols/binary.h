/*
 * Something that was mapped: a file, the kernel, JIT code or plain memory. There is one Binary
 * however many processes mapped it, and nothing is read until an address in it is asked about.
 * Any thread may ask.
 */
#pragma once

#include "base/build_id.h"
#include "base/ranges/file_range.h"
#include "perfdata/archive/perf_archive.h"
#include "symbols/debuginfod.h"
#include "symbols/symbol.h"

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

typedef struct {
    BinaryIdentity identity;
    u32 index;
    const char *long_name, *short_name; /* safe to print */
    struct BinaryContents *contents;
} Binary;

typedef struct {
    const Binary *binary;
    u64 address;       /* in the terms of its symbols */
    u64 unnamed_start; /* where its function has no name, but known bounds: the offset of that */
    u32 depth;         /* at least 1 */
    Scope scopes[];    /* inlined calls, innermost first, and last the function that holds them */
} Location;

/* A hash of what tells a file from others in one recording. Recordings store it. */
BuildId binary_identity_key(const BinaryIdentity *identity);

/* The name under which a recording lists the id of a file's copy in the cache, if that is not its
 * build id. It is an entry
 * of the usual list, since perf inject crashes on a feature that it does not know. */
#define STAND_IN_PREFIX "[kept:"
char *binary_stand_in_path(const BinaryIdentity *identity);

Binary *binary_new(const BinaryIdentity *identity, u32 index, const NamingOptions *options);
void binary_free(Binary *binary);
/* Makes it a new binary in the same place. All that was read of it is freed, Locations too. */
void binary_renew(Binary *binary, const BinaryIdentity *identity);

static inline bool binary_is_file(const Binary *binary)
{
    return binary->identity.kind <= BINARY_VDSO;
}

static inline bool binary_is_jit(const Binary *binary)
{
    return binary->identity.kind == BINARY_JIT || binary->identity.kind == BINARY_JIT_DUMP;
}

/* Never NULL, and valid for as long as the binary. */
const Location *binary_locate(const Binary *binary, u64 offset);

/* All of the file that ran; none if that is not at hand, or it is no file. */
Bytes binary_image(const Binary *binary);

/* The function at an offset in a file, by Go's table or .eh_frame, and so without reading any
 * symbols. An empty range if neither has it. */
FileRange binary_function_range(const Binary *binary, u64 offset);

/* NULL unless Go linked it. */
const struct GoTable *binary_go_table(const Binary *binary);

/*
 * Whether a return address was put on the stack by something other than a call: the kernel, for a
 * signal handler, or makecontext. It is then the start of a function, and the byte before it is in
 * none.
 */
bool binary_return_is_planted(const Binary *binary, u64 offset);

static inline const Symbol *location_function(const Location *location)
{
    return location->scopes[location->depth - 1].symbol;
}

/* What a sample there counts for. A JIT inlines what it likes, and differently each time, so in its
 * code that is the innermost method. */
static inline const Symbol *location_sampled_function(const Location *location)
{
    return location->binary->identity.kind == BINARY_JIT_DUMP ? location->scopes[0].symbol
                                                              : location_function(location);
}

/* The line on which the function of one of its scopes starts; 0 if that is not known. */
u32 binary_start_line(const Location *location, u32 level);

/* Why a binary that was asked about has no names, if the user can do something about it. */
const char *binary_trouble(const Binary *binary);

/* Why an address in it that was asked about has no name, and what to do. Never NULL. */
const char *binary_why_unnamed(const Binary *binary);

/* Adds the CachedFiles that its names have come from so far. */
void binary_list_sources(const Binary *binary, GArray *files);
