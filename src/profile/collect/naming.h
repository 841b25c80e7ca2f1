/* Looks up each distinct frame of a profile, and gives the tallies their places. Each binary is
 * read by one worker. */
#pragma once

#include "profile/collect/profile.h"

/* With `expands_inlines`, a frame of a stack becomes a place for each of its inlined calls. */
void profile_name_places(Profile *profile, bool expands_inlines);
