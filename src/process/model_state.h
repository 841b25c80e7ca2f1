/* The state of a Model, for the files that implement it. */
#pragma once

#include "base/intern.h"
#include "process/address_space.h"
#include "process/thread_life.h"
#include "symbols/catalog.h"

typedef struct ThreadName {
    u64 since;
    const char *text;
    const struct ThreadName *earlier;
} ThreadName;

typedef struct ThreadNamespace {
    u64 since;
    NamespaceId id;
    const struct ThreadNamespace *earlier;
} ThreadNamespace;

/* One of the threads that have had a tid. */
typedef struct Thread {
    u64 since, exited_at;
    const ThreadName *name;
    const ThreadNamespace *cgroup_namespace;
    AddressSpace *space;
    ThreadLife *life;
    const struct Thread *earlier;
    u32 next_gap;    /* the index of the gap from whose start this is out of date */
    bool is_resumed; /* first seen after a gap, so its earlier name is unknown */
} Thread;

/* A period in which records were lost. */
typedef struct {
    u64 since, until;
} Gap;

typedef Thread *LatestThread;
typedef const char *CgroupPath;

typedef struct {
    const char *raw;
    u32 thread_count; /* how many threads have this as their latest name */
} CommInfo;

typedef struct Model Model;
struct Model {
    Catalog *catalog;
    bool is_64_bit;
    InternTable *threads;   /* from a tid to its LatestThread */
    InternTable *comms;     /* from a raw name to the printable one */
    InternTable *comm_info; /* from a printable name's address to its CommInfo */
    InternTable *cgroups;   /* from an id to its CgroupPath */
    AddressSpace kernel;
    GHashTable *guest_kernels; /* spaces, by the hypervisor's pid; that of 0 is for all others */
    GPtrArray *spaces;
    GQueue unused; /* spaces, in the order in which their last threads exited */
    GArray *gaps;
    Arena arena;
};

AddressSpace *model_new_space(Model *model, i32 pid, AddressSpace *parent, u64 moment);
Thread *model_start_thread(Model *model, i32 tid, AddressSpace *space, u64 moment);
/* The time from which records of the thread may have been lost. The idle thread has none. */
u64 model_known_until(const Model *model, const Thread *thread);
/* Creates the thread if need be: one that was running before the recording first appears in some
 * other record than a fork, and one that was running before a gap starts afresh. */
Thread *model_current_thread(Model *model, i32 pid, i32 tid);
void model_rename_thread(Model *model, Thread *thread, const char *text, u64 moment);
void model_set_cgroup_namespace(Model *model, Thread *thread, NamespaceId id, u64 moment);
