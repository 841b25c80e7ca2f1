/*
 * Threads, their names and their mappings, over the whole time of a recording. A question names its
 * moment, so samples can ask in any order, and from any thread while no record is being applied.
 */
#pragma once

#include "perfdata/record.h"
#include "process/address_space.h"
#include "symbols/catalog.h"

typedef struct Model Model;

typedef struct {
    const char *comm; /* safe to print, and one pointer for equal names; NULL if not yet named */
    const char *first_comm;    /* if `comm` is NULL, the name that it was to be given */
    const AddressSpace *space; /* NULL if nothing is known of the process */
    u64 since, until;          /* the moments for which all this is the same */
} ThreadView;

/* `is_64_bit` is of the recording's kernel. */
Model *model_new(Catalog *catalog, bool is_64_bit);
void model_free(Model *model);

/* The AddressRanges that a running process has mapped, in order; NULL if they are not known. */
typedef GArray *RangeFinder(i32 pid);

/* A new model with only the latest mappings, and names, and without the threads whose exits were
 * applied before `moment`. A process with very many mappings is asked which it still has. `*size`
 * is how many mappings and threads there are. */
Model *model_copy_latest(const Model *model, u64 moment, RangeFinder *find_mapped, u64 *size);

/* For one that has just been made so: sets `is_used` for each binary that is mapped. */
void model_mark_binaries(const Model *model, bool *is_used);

bool model_wants(const Record *record);
/* Records come in time order. False if one is damaged. */
bool model_apply(Model *model, const Record *record, u64 moment);

/* Whether records of that moment describe what was running after some were lost. */
bool model_ends_gap(const Model *model, u64 moment);

/* What a process's mapping is of, whether or not its record has been applied. */
const Binary *model_binary_of(Model *model, const MmapRecord *mmap);

ThreadView model_thread(const Model *model, i32 pid, i32 tid, u64 moment);
/* From a thread's name as the kernel has it to the form that views have, and back. */
const char *model_comm(Model *model, const char *raw);
const char *model_raw_comm(const Model *model, const char *comm);
/* Whether every thread that had this name went on to another, as a launcher does at its exec. */
bool model_comm_was_outgrown(const Model *model, const char *comm);
const AddressSpace *model_kernel(const Model *model);
/* NULL unless guests are to be named. All of them share it. */
const AddressSpace *model_guest_kernel(const Model *model);
