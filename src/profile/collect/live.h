/*
 * A profile of what is happening now. Samples are counted as they come, and at each refresh they
 * join what is left of the earlier ones. Whatever has exited and faded is forgotten.
 */
#pragma once

#include "profile/collect/profile.h"
#include "record/live_source.h"

typedef struct Live Live;

/* How often to catch up. */
enum { LIVE_POLL_MS = 50 };

/* Of the time between the last two refreshes. */
typedef struct {
    u64 ns, samples, kernel_samples, exact_samples, lost;
    double throttled_percent; /* an estimate */
} SampleRate;

/* Starts measuring. The events have been through sampling_configure. */
Live *live_open(const MeasurementOptions *measurement, RingReaderOptions reader,
                const SessionOptions *session, const EventList *events, GError **error);
void live_free(Live *live);

Session *live_session(const Live *live);

/* Says what to count, before anything is. The query must outlive the Live. */
void live_begin(Live *live, const ProfileQuery *query);

/* Counts what has come, and says how the feed stands. */
MeasurementState live_catch_up(Live *live);
/* The same for a view that is standing still: samples are passed over. */
MeasurementState live_skip(Live *live);

/* Frees the last profile, and all that it points to, and makes the next. */
const Profile *live_refresh(Live *live, bool keeps_history);
SampleRate live_sample_rate(const Live *live);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_free)
