/* Finds the cache lines that threads contend for, and whether they use the same bytes (true
 * sharing) or not (false sharing). */
#pragma once

#include "profile/false_sharing/sharing.h"

/* What the profile must have been collected with. */
#define SHARING_NEEDS                                                            \
    ((ExtraNeeds){.needs = NEEDS_ACCESS | NEEDS_COMM | NEEDS_CPU | NEEDS_WEIGHT, \
                  .detail = DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES,      \
                  .hits = true})

/* Whether the recording's addresses are estimated from registers, and not measured by hardware. */
bool sharing_is_estimated(const Header *header);
/* False, with the reason, if the recording cannot show contention. */
bool sharing_check_recording(const Session *session, GError **error);

Sharing *sharing_new(const Profile *profile, const Query *query, const SharingOptions *options);
void sharing_free(Sharing *sharing);

/* The share of an estimate's time whose addresses are not known. */
double sharing_unknown_percent(const Sharing *sharing);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)
