/* Gives a profile's tallies their places. Each binary that was hit is read by one worker. */
#pragma once

#include "profile/collect/profile.h"

/* With `expands_inlines`, a frame of a stack becomes a place for each of its inlined calls. */
void profile_name_places(Profile *profile, bool expands_inlines);
