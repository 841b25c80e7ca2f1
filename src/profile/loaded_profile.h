/* A recording, read through and grouped: what every view of it starts from. */
#pragma once

#include "profile/histogram.h"
#include "profile/sched/cpu_history.h"

/* It points into itself, and so must stay where it is. */
typedef struct {
    Filter filter;
    Query query;
    Profile *profile;
    Histogram *histogram;
    CpuHistory history;
    const GArray *stays; /* on the CPUs; NULL unless they were asked for, and recorded */
} LoadedProfile;

/* Clear it, whether or not this succeeds. */
bool loaded_profile_read(LoadedProfile *loaded, Session *session, const FilterOptions *filter,
                         const ReportOptions *options, GError **error);
void loaded_profile_clear(LoadedProfile *loaded);

/* The options of a view that draws each event's stacks by thread, and has no use for rows. */
ReportOptions loaded_profile_options_for_stacks(ReportOptions options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedProfile, loaded_profile_clear)
