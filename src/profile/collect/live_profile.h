/*
 * The profile that `top` shows. Samples are counted as they arrive, and each refresh adds them to
 * what is left of the earlier ones after decay. Exited processes are dropped with their last
 * samples.
 */
#pragma once

#include "profile/collect/profile.h"
#include "profile/collect/round_counter.h"
#include "record/live_source.h"

typedef struct LiveProfile LiveProfile;

/* How often to call live_profile_update. */
enum { LIVE_POLL_MS = 50 };

/* Starts measuring. The events have been through sampling_configure. */
LiveProfile *live_profile_open(const MeasurementOptions *measurement, RingReaderOptions reader,
                               const SessionOptions *session, const EventList *events,
                               GError **error);
void live_profile_free(LiveProfile *live);

Session *live_profile_session(const LiveProfile *live);

/* Sets what to count. Call it once, before the first update. The query must outlive the profile. */
void live_profile_begin(LiveProfile *live, const ProfileQuery *query);

/* Counts the samples that have arrived, and returns the measurement's state. */
MeasurementState live_profile_update(LiveProfile *live);
/* The same for a paused view: samples are discarded. */
MeasurementState live_profile_skip(LiveProfile *live);

/* Frees the last profile and all that it points to, and returns the next. */
const Profile *live_profile_refresh(LiveProfile *live, bool keeps_history);
SampleRate live_profile_sample_rate(const LiveProfile *live);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveProfile, live_profile_free)
