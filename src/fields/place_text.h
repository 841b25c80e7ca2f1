/* The ways in which threads and places are written, wherever they are shown. */
#pragma once

#include "fields/place.h"
#include "fields/sleep_context.h"

/* The thread's name, or ":TID". */
void comm_write(const char *comm, i32 tid, GString *out);

/* "running", "sleeping" or "runnable". */
const char *wait_kind_name(WaitKind kind);

/* "file.c:12"; without debug information, "function+offset"; without that, "binary[offset]". */
void place_write_line(const Place *place, bool full_path, GString *out);
void place_write_file(const Place *place, bool full_path, GString *out);

/* "function (file.c:12)", with as much of that as is known. */
void place_write_function_and_line(const Place *place, GString *out);

/* "worker in unlock_queue (queue.c:40)", or what else is known of the end of a sleep. `place` is
 * the waker's, or NULL. */
void waker_write(const SleepContext *sleep, const Place *place, GString *out);

/* "binary[offset]" */
void place_write_offset(const Place *place, GString *out);

/* Writes the "[k] " of "[k] schedule", unless the value is wanted bare. */
void place_write_mode(const Place *place, bool is_bare, GString *out);

/* Bytes that are equal for two places only if they are in the same function. */
void place_write_function_identity(const Place *place, GString *out);
