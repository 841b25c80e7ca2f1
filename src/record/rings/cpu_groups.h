/* Divides the measured CPUs into groups, each of which gets a reader and an unwinder. */
#pragma once

#include "kernel/target/target.h"

typedef enum {
    GROUP_BY_DEFAULT,
    GROUP_BY_CPU,
    GROUP_BY_CORE,
    GROUP_BY_PACKAGE,
    GROUP_BY_NODE,
    GROUP_BY_MASKS,
} GroupingKind;

/* What --threads says. */
typedef struct {
    GroupingKind kind;
    const char *masks; /* "CPUS/AFFINITY:CPUS/AFFINITY" */
} Grouping;

/* Both are ascending arrays of int. */
typedef struct {
    GArray *cpus;
    GArray *affinity; /* where its reader runs; NULL: anywhere */
} CpuGroup;

/* `text` may be NULL, and must outlive the result. */
bool grouping_parse(const char *text, Grouping *grouping, GError **error);

/* Returns the CpuGroups. By default there are none where one thread keeps up with every CPU. Masks
 * may leave CPUs out. */
GArray *cpu_groups_choose(const Grouping *grouping, const Target *target, GError **error);
