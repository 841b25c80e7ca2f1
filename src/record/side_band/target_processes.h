/* The processes that a recording is of. */
#pragma once

#include "kernel/target/measurement.h"

typedef struct Roster Roster;

/* To be called before the events are opened. */
Roster *roster_new(const Watch *watch);
void roster_free(Roster *roster);

void roster_see_fork(Roster *roster, pid_t pid);

/* For whole CPUs, it keeps no list. */
bool roster_is_everyone(const Roster *roster);
bool roster_has(const Roster *roster, pid_t pid);

/* The pid_t of each process that is being recorded, or may be, in ascending order. */
GArray *roster_list(Roster *roster);
/* The same, after looking in /proc for children whose forks were not heard of. */
GArray *roster_search(Roster *roster);
