/* Counts in a perf.data file, for `stat record` and `stat report`. */
#pragma once

#include "commands/stat/counts.h"
#include "events/event_sources.h"
#include "perfdata/io/reader.h"
#include "record/destination.h"

/* perf's aggr_mode for -A, no option, --per-socket and --per-die. The numbers of the other modes
 * have changed between its versions. */
typedef enum { STORED_BY_CPU, STORED_AS_ONE, STORED_BY_SOCKET, STORED_BY_DIE } StoredSplit;

enum { STAT_CONFIG_SPLIT, STAT_CONFIG_INTERVAL, STAT_CONFIG_SCALES, STAT_CONFIG_COUNT };
enum { STAT_ROUND_INTERVAL, STAT_ROUND_LAST };

/* How the counts were to be shown, by STAT_CONFIG_. */
typedef struct {
    u64 of[STAT_CONFIG_COUNT];
} StatConfig;

typedef struct {
    StatConfig config;
    char *const *command_line;
    const EventSources *sources;
    Destination destination;
    GPtrArray *events; /* as the file has them */
    Writer *writer;
} CountsWriter;

/* The first four members are the caller's to set. The file is finished with the last counts. */
bool counts_writer_add(CountsWriter *file, const CountSet *counts, GError **error);
void counts_writer_clear(CountsWriter *file);

/* perf leaves the feature STAT empty. perch stores there what the format has no place for: a count
 * and the flags of each event, then a count and the cluster of each CPU, in 32 bits each. */
enum { STORED_GAUGE = 1 << 0, STORED_SUMS_CORE = 1 << 1 };

/* A CpuDomain for each CPU; none if they were not stored. */
GArray *counts_read_clusters(const Header *header);

/* Visits each round of counts. `config` is filled in before the first. */
bool counts_read(Reader *reader, StatConfig *config, CountsVisitor *visit, void *context,
                 GError **error);
