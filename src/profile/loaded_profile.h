/* A recording that has been read into a profile and grouped into a histogram. */
#pragma once

#include "profile/histogram.h"
#include "profile/sched/cpu_history.h"

/* It points into itself, so it must not be moved. */
typedef struct {
    Filter filter;
    Query query;
    Profile *profile;
    Histogram *histogram;
    CpuHistory history;
    const GArray *cpu_slices; /* what ran on each CPU; NULL unless asked for and recorded */
} LoadedProfile;

/* Call loaded_profile_clear afterwards, even if this fails. */
bool loaded_profile_read(LoadedProfile *loaded, Session *session, const FilterOptions *filter,
                         const ReportOptions *options, GError **error);
/* The same, and shares the pass with a sequential visitor, in place of the history of the CPUs. */
bool loaded_profile_read_visiting(LoadedProfile *loaded, Session *session,
                                  const FilterOptions *filter, const ReportOptions *options,
                                  const Visitor *visitor, GError **error);
void loaded_profile_clear(LoadedProfile *loaded);

/* Adapts options for a view that draws each event's stacks by thread, and shows no rows. */
ReportOptions loaded_profile_options_for_stacks(ReportOptions options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedProfile, loaded_profile_clear)
