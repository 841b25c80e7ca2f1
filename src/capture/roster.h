/* The processes that a recording is of. */
#pragma once

#include "capture/watch.h"

typedef struct Roster Roster;

/* Only if it `follows` does it remember those that the target starts. */
Roster *roster_new(const Watch *watch, bool follows);
void roster_free(Roster *roster);

void roster_see_fork(Roster *roster, pid_t pid);

/* The pid_t of each process that is being recorded, or may be, in ascending order. */
GArray *roster_list(Roster *roster);
