/* The formats of other tools that `perch data convert` writes. To add one, define an ExportFormat
 * in a file of its own, and add a line to EXPORT_FORMATS. */
#pragma once

#include "profile/stacks/sample_walk.h"
#include "ui/export/export_folder.h"
#include "ui/terminal.h"

/* In the order of --help. */
#define EXPORT_FORMATS(X) \
    X(json_format)        \
    X(ctf_format)         \
    X(folded_format)      \
    X(flame_svg_format)   \
    X(pprof_format)       \
    X(firefox_format)     \
    X(chrome_trace_format)

/* For --min-slice: leave out as many short calls as it takes for viewers to open the trace. */
#define SLICES_THAT_FIT UINT64_MAX

/* All that a format's writer is given. */
typedef struct {
    const Histogram *histogram;  /* a table for each event */
    const SampleWalk *walk;      /* of as many tables as the format can hold */
    const HistogramTable *table; /* the first table of the walk */
    const GArray *cpu_slices;    /* NULL unless it was asked for, and switches were recorded */
    bool counts_samples;         /* rather than periods, where there is room for only one number */
    bool wants_periods, wants_samples; /* what --weight said */
    u64 shortest_slice;                /* in nanoseconds, or SLICES_THAT_FIT */
    MessageFunction *note;
    Terminal *terminal;
} Conversion;

/* All that a format is given which lists every sample as it is read. */
typedef struct {
    Session *session;
    const Filter *filter;
    const GPtrArray *numbers;            /* the Fields of -F */
    bool has_side_band, has_time_of_day; /* --all and --tod */
    MessageFunction *note;
    Terminal *terminal;
    ExportFolder *folder; /* in place of the terminal, for a format that is a folder */
} SampleListing;

typedef enum {
    HOLDS_ONE_EVENT,
    HOLDS_ALL_EVENTS,
    /* One event whose samples have durations, and all the others as instants without stacks. By
       default, that one is wall-clock time. */
    HOLDS_ONE_TRACE,
} EventCapacity;

typedef struct {
    /* These are arrays, so that a static table of options can point at them. */
    char option[32], help[128];
    OutputKind kind;
    FolderLayout folder; /* zeroed, unless it is one */
    bool is_binary;
    bool takes_weight, takes_min_slice, takes_fields, takes_tod; /* those options apply */
    bool has_call_timeline; /* an instruction trace is written by call_timeline_write */
    EventCapacity capacity;
    ExtraNeeds needs; /* beyond stacks, symbols, and what the walk needs */
    WalkParts walk;
    TreeShape shape;
    void (*write)(const Conversion *conversion);
    /* In place of `write`. If nothing passes the filter, it writes nothing, and returns false with
     * no error. */
    bool (*stream)(const SampleListing *listing, GError **error);
} ExportFormat;

#define DECLARE_FORMAT(name) extern const ExportFormat name;
EXPORT_FORMATS(DECLARE_FORMAT)
