/*
 * The root folders of the processes in containers and chroots. A process may be gone before its
 * mappings are heard of. Its files are then sought where it, or an ancestor, was last seen.
 */
#pragma once

#include "perfdata/record.h"
#include "record/binaries/containers.h"
#include "symbols/binary.h"

typedef struct Roots Roots;

/* `containers` may be NULL. */
Roots *roots_new(Containers *containers);
void roots_free(Roots *roots);

/* For when the binaries that have been sought are no more. */
void roots_forget_binaries(Roots *roots);

/* For each record of a process, as it may have changed its root since the last. */
void roots_see(Roots *roots, pid_t pid);
void roots_see_fork(Roots *roots, pid_t pid, pid_t parent);
void roots_see_exit(Roots *roots, pid_t pid);
/* Lets go of the containers whose processes have gone. */
void roots_end_round(Roots *roots);

/* An O_PATH descriptor of the file that a process, now gone, may have mapped; -1 if there are no
 * more. `*tried` starts at 0. A `binary`, unless NULL, is sought only once in each place. */
int roots_find(Roots *roots, const Binary *binary, const MmapRecord *mapping, unsigned *tried);
