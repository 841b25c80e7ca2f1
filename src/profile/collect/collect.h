/* Reads a recording into a Profile. Per sample the workers only decode, hash and add. Symbols are
 * looked up afterwards, once for each distinct frame. */
#pragma once

#include "profile/collect/profile.h"

/* Set the catalog's detail first. */
Profile *profile_collect(Session *session, const ProfileQuery *query);
