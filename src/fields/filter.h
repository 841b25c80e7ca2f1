/* Which samples the user wants. */
#pragma once

#include "fields/subject.h"
#include "perfdata/header.h"
#include "perfdata/sample.h"

/* As typed; NULL where not given. A list may name a file of further items as file://PATH. */
typedef struct {
    const char *comms, *pids, *tids, *dsos, *symbols, *cpus, *time;
    bool hide_unresolved, hide_host, hide_guests;
} FilterOptions;

typedef struct {
    GHashTable *comms, *pids, *tids, *dsos, *symbols; /* sets, or NULL for "any" */
    GArray *cpus, *times;
    bool hide_unresolved, hide_host, hide_guests;
    Needs needs;
    struct Verdicts *verdicts; /* NULL unless `symbols` may have the name of a namesake */
    Detail detail;
} Filter;

bool filter_init(Filter *filter, const FilterOptions *options, const Header *header,
                 GError **error);
void filter_clear(Filter *filter);

/* By CPU, time and side. What this leaves out is as if never recorded: it is in no total. */
bool filter_admits(const Filter *filter, const Sample *sample);
/* The same, but a wait is shortened to what is inside the ranges of time. */
bool filter_admits_part(const Filter *filter, const Event *event, Sample *sample);
/* By CPU and side alone. */
bool filter_admits_at_some_time(const Filter *filter, const Sample *sample);
/* By thread, and by the place of the sample itself. */
bool filter_selects_thread(const Filter *filter, const char *comm, i32 pid, i32 tid);
bool filter_selects_place(const Filter *filter, const Location *location);
/* The same, for a view that has no profile to name namesakes in, but takes their names too. */
bool filter_selects_sampled(const Filter *filter, const Location *location);

static inline bool filter_looks_at_places(const Filter *filter)
{
    return filter->dsos || filter->symbols || filter->hide_unresolved;
}

/* The only item in one of the sets, or NULL. */
const char *filter_sole_item(GHashTable *set);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, filter_clear)
