/* Looks up each distinct frame of a profile, and gives the tallies their places. Each binary is
 * read by one worker. */
#pragma once

#include "profile/collect/profile.h"

void profile_symbolize(Profile *profile, const ProfileQuery *query);
