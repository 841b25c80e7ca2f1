/* Which samples the user wants. */
#pragma once

#include "fields/field.h"
#include "perfdata/header.h"

/* As typed; NULL where not given. A list may name a file of further items as file://PATH. */
typedef struct {
    const char *comms, *pids, *tids, *dsos, *symbols, *cpus, *time, *where, *parallelism;
    bool hide_unresolved, hide_host, hide_guests;
} FilterOptions;

typedef struct {
    GHashTable *comms, *pids, *tids, *dsos, *symbols; /* sets, or NULL for "any" */
    GArray *cpus, *times, *conditions, *parallelism;
    bool hide_unresolved, hide_host, hide_guests;
    Needs needs;
    SymbolDetail detail;
    struct UniqueNameCache *unique_names; /* NULL unless `symbols` may have a unique name */
    GStrv words; /* the options that were given, as "--name=VALUE" or "--name" */
} Filter;

bool filter_init(Filter *filter, const FilterOptions *options, const Header *header,
                 GError **error);
void filter_clear(Filter *filter);

/* Tests the CPU, the time, host or guest, and --where. A sample that fails is in no total.
 * profile/collect/repeated_samples.c must know of all that this looks at. */
bool filter_admits(const Filter *filter, const Sample *sample);
/* Only the time. */
bool filter_admits_time(const Filter *filter, u64 time);
/* All but the time. */
bool filter_admits_at_some_time(const Filter *filter, const Sample *sample);
/* All but --where, for the trailer of a record that is not a sample. */
bool filter_admits_trailer(const Filter *filter, const Sample *trailer);

/* A sample that fails these still counts in a report's totals. */
bool filter_selects_thread(const Filter *filter, const char *comm, i32 pid, i32 tid);
bool filter_selects_parallelism(const Filter *filter, u16 parallelism);
bool filter_selects_place(const Filter *filter, const Location *location);
/* As filter_selects_place, but also accepts the names of fields/unique_names.h. It is for commands
 * that list samples, which have no profile to work those names out in. */
bool filter_selects_sampled(const Filter *filter, const Location *location);

/* filter_admits and filter_selects_thread together. A wait is shortened to its part inside the
 * ranges of time. */
bool filter_selects_sample(const Filter *filter, const Event *event, Sample *sample,
                           const char *comm);

static inline bool filter_looks_at_places(const Filter *filter)
{
    return filter->dsos || filter->symbols || filter->hide_unresolved;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)
