/* Records a target into a file, a series of files, or a pipe. */
#pragma once

#include "record/attrs/sampling.h"
#include "record/destination.h"
#include "record/file_sink.h"
#include "record/live_source.h"
#include "record/rotation.h"

typedef struct {
    MeasurementOptions measurement;
    SamplingOptions sampling;
    RotationOptions rotation;
    Grouping grouping;
    const char *path;
    OutputFlags output_flags;
    u64 ring_size, max_size; /* 0: not given */
    int compression_level;
    bool timestamps_name, skips_cache, copies_kcore;
    bool lists_all_binaries, notes_hit_binaries, needs_sample_times;
    GPtrArray *switch_events; /* the EventSpecs of switch_trigger_parse; or NULL */
    /* For a pipe to a live analysis, which is sent heartbeats, and sets this to end the
     * recording. */
    const _Atomic bool *reader_is_done;
    u64 cache_limit;
    char *const *command_line;
    /* Called for each finished file of --switch-output; may be NULL. */
    void (*print_file_name)(const char *path);
} RecordOptions;

typedef struct {
    const RecordOptions *options;
    EventList *events;
    GPtrArray *stored; /* the events as the files have them */
    WaitTracker *waits;
    KernelNames *kernel_names; /* NULL without --off-cpu */
    GBytes *tracing_data;
    LiveSource source;
    Rotation rotation;
    Counters switch_trigger;
    u64 began_at; /* the time of day */
    /* The file that is being written, or was written last. */
    Destination destination;
    Writer *writer;
    RecordProcessor *processor; /* NULL if there is nothing for it to do */
    FileSink sink;              /* closed between files */
    const char *final_path;
    TargetUsage usage_before;
    /* Totals over all the files. */
    RecordStats stats;
    u64 size;
    u64 unrecorded_time;      /* see TargetUsage */
    GHashTable *hit_binaries; /* see held_binaries_list_hit; NULL without `notes_hit_binaries` */
    bool has_cache_failed;
} Recorder;

/*
 * The events have been through sampling_configure. Returns when the measurement has ended. On
 * success the last file is whole. Clear the recorder either way.
 */
bool recorder_run(Recorder *recorder, const RecordOptions *options, EventList *events,
                  GError **error);

/* Ends the workload if it still runs. measurement_status is valid afterwards. */
void recorder_clear(Recorder *recorder);
