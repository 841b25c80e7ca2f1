/* Names the data that each tally of a memory profile accessed, by setting its NamedAccess. */
#pragma once

#include "profile/collect/profile.h"

void profile_name_data(Profile *profile);
