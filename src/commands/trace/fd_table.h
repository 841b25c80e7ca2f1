/* The files that a process's descriptors stand for, as far as they are certain. */
#pragma once

#include "commands/trace/call.h"

#include <sys/types.h>

typedef GHashTable Descriptors;

Descriptors *descriptors_new(void);
Descriptors *descriptors_copy(Descriptors *descriptors);

/* Those that a running process has now. With `only_inherited`, those that outlast an exec. */
Descriptors *descriptors_of_process(pid_t pid, bool only_inherited);
/* Forgets those that are not the same in `other`. */
void descriptors_keep_common(Descriptors *descriptors, Descriptors *other);

/* A GRefString, or NULL. */
char *descriptors_name(Descriptors *descriptors, i32 fd);

/* A descriptor is free for another thread before its closing ends. */
void descriptors_note_start(Descriptors *descriptors, const Call *call);
void descriptors_note_end(Descriptors *descriptors, const Call *call);
void descriptors_note_exec(Descriptors *descriptors);
