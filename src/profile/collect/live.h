/*
 * The profile that `top` shows. Samples are counted as they arrive, and each refresh adds them to
 * what is left of the earlier ones after decay. Exited processes are dropped with their last
 * samples.
 */
#pragma once

#include "profile/collect/profile.h"
#include "record/live_source.h"

typedef struct Live Live;

/* How often to call live_profile_update. */
enum { LIVE_POLL_MS = 50 };

/* Covers the time between the last two refreshes. */
typedef struct {
    u64 ns, samples, kernel_samples, exact_samples, lost;
    double throttled_percent; /* an estimate */
} SampleRate;

/* Starts measuring. The events have been through sampling_configure. */
Live *live_open(const MeasurementOptions *measurement, RingReaderOptions reader,
                const SessionOptions *session, const EventList *events, GError **error);
void live_free(Live *live);

Session *live_profile_session(const Live *live);

/* Sets what to count. Call it once, before the first update. The query must outlive the profile. */
void live_begin(Live *live, const ProfileQuery *query);

/* Counts the samples that have arrived, and returns the measurement's state. */
MeasurementState live_catch_up(Live *live);
/* The same for a paused view: samples are discarded. */
MeasurementState live_skip(Live *live);

/* Frees the last profile and all that it points to, and returns the next. */
const Profile *live_refresh(Live *live, bool keeps_history);
SampleRate live_sample_rate(const Live *live);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_free)
