/* Names the data that each tally of a memory profile accessed, by setting its Datum. */
#pragma once

#include "profile/collect/profile.h"

void profile_name_data(Profile *profile);
