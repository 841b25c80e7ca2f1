/* Threads, their names and their mappings, over the whole time of a recording. Each query gives a
 * time, so samples can be looked up in any order, and from any thread while no record is being
 * applied. */
#pragma once

#include "perfdata/record.h"
#include "process/address_space.h"
#include "process/thread_life.h"
#include "symbols/catalog.h"

typedef struct Model Model;

typedef struct {
    const char *comm;          /* printable, and interned; NULL if the thread has no name yet */
    const char *first_comm;    /* if `comm` is NULL, the first name that the thread gets later */
    const AddressSpace *space; /* NULL if the process is unknown */
    const ThreadLife *life;    /* NULL if the thread is unknown */
    NamespaceId cgroup_namespace;
    u64 since, until; /* the times for which this view is valid */
} ThreadView;

/* `is_64_bit` describes the recording's kernel. */
Model *model_new(Catalog *catalog, bool is_64_bit);
void model_free(Model *model);

/* Returns the sorted AddressRanges that a running process has mapped; NULL if they are unknown. */
typedef GArray *RangeFinder(i32 pid);

/* Returns a new model with only the latest mappings and names, and without the threads that exited
 * before `moment`. For a process with very many mappings, `find_mapped` says which remain. `*size`
 * is the number of mappings and threads in the copy. */
Model *model_copy_latest(const Model *model, u64 moment, RangeFinder *find_mapped, u64 *size);

/* For a model fresh from model_copy_latest: sets `is_used` for each binary that is mapped. */
void model_mark_binaries(const Model *model, bool *is_used);

bool model_wants(const Record *record);
/* Records must come in time order. False if the record is damaged. */
bool model_apply(Model *model, const Record *record, u64 moment);

/* Frees the mappings of the processes that exited well before `moment`. No earlier time may be
 * asked about afterwards. */
void model_drop_exited(Model *model, u64 moment);

/* Whether records of that time are the recorder's description of what runs after lost records. */
bool model_ends_gap(const Model *model, u64 moment);

/* The binary of a process's mapping, whether or not the record has been applied. */
const Binary *model_binary_of(Model *model, const MmapRecord *mmap);

ThreadView model_thread(const Model *model, i32 pid, i32 tid, u64 moment);
/* Convert a thread's name from the kernel's form to the interned form in a ThreadView, and back. */
const char *model_comm(Model *model, const char *raw);
const char *model_raw_comm(const Model *model, const char *comm);
/* Whether every thread that had this name was later renamed, as a launcher is at its exec. */
bool model_comm_was_replaced(const Model *model, const char *comm);
/* Printable; NULL if no record has named the cgroup. */
const char *model_cgroup_path(const Model *model, u64 id);
const AddressSpace *model_kernel(const Model *model);
/* Where a guest's code is, for one of the guests' CPU modes; NULL if it cannot be named.
 * `hypervisor` may be NULL. */
const AddressSpace *model_guest_space(const Model *model, const AddressSpace *hypervisor,
                                      u16 cpu_mode);
