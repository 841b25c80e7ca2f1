/* The kernel's side of a recording: it draws records from the rings, and keeps count of what is
 * lost. */
#pragma once

#include "capture/spool.h"
#include "capture/watch.h"
#include "kernel/ring_set.h"

typedef struct {
    const Watch *watch;
    const GPtrArray *specs;
    GArray *rings;
    GHashTable *followed; /* the ids of the target's processes; NULL if they are not needed */
    guint prune_at;
    GByteArray *echo;  /* if set, side records are copied to it too */
    GArray *told_lost; /* u64, for each event: the samples that earlier files were told of */
    u64 lost_samples, lost_side_records;
} Tap;

/* Maps the rings and starts the tracker. `ring_size` is 0 for one that suits the events. With
 * `follows`, the processes that the target starts are remembered. */
bool tap_open(Tap *tap, const Watch *watch, const GPtrArray *specs, u64 ring_size, bool follows,
              GError **error);
void tap_close(Tap *tap);

void tap_drain_side(Tap *tap, GByteArray *out);
/* One round, of all but the overwritten rings. False once writing has failed. */
bool tap_drain(Tap *tap, Spool *spool);
/* What ends a file: the overwritten rings too, and records of what was lost since the last time. */
void tap_drain_all(Tap *tap, Spool *spool);

/* The pid_t of each process that is being recorded, or may be. */
GArray *tap_processes(const Tap *tap);
