/* The set of processes that are being recorded. */
#pragma once

#include "kernel/target/measurement.h"

typedef struct TargetProcesses TargetProcesses;

/* To be called before the events are opened. */
TargetProcesses *target_processes_new(const Measurement *measurement);
void target_processes_free(TargetProcesses *targets);

void target_processes_add(TargetProcesses *targets, pid_t pid);

/* For whole CPUs, no list is kept. */
bool target_processes_is_system_wide(const TargetProcesses *targets);
bool target_processes_has(const TargetProcesses *targets, pid_t pid);

/* The pid_t of each process that is being recorded, or may be, in ascending order. */
GArray *target_processes_list(TargetProcesses *targets);
/* The same, after searching /proc for children whose FORK records were missed. */
GArray *target_processes_search(TargetProcesses *targets);
/* The pid_t of the target's children that are not recorded, as they were there before it was. */
GArray *target_processes_earlier_children(const TargetProcesses *targets);
