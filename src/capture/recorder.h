/* Runs a command and records it. */
#pragma once

#include "capture/destination.h"
#include "capture/sampling.h"
#include "format/writer.h"
#include "kernel/counters.h"
#include "kernel/workload.h"

typedef struct {
    GPtrArray *event_lists; /* of strings, as given to -e */
    SamplingOptions sampling;
    const char *path;
    u64 ring_size; /* 0: chosen to suit the events */
    int compression_level;
    char *const *workload, *const *command_line;
} RecordOptions;

typedef struct {
    GPtrArray *events;
    int tracefs;
    Workload workload;
    Counters counters;
    Destination destination;
    Writer *writer;
    bool has_started, failed_to_execute;
} Recorder;

/*
 * Returns when the workload has ended or perch has been told to stop. On success the file is whole,
 * and more features can be added through `writer`. Clear the recorder either way.
 */
bool recorder_run(Recorder *recorder, const RecordOptions *options, GError **error);

/* Ends the workload if it still runs, and leaves its status in `workload.status`. */
void recorder_clear(Recorder *recorder);
