/* Gives each tally of a profile that has accesses its Datum. */
#pragma once

#include "profile/collect/profile.h"

void profile_name_data(Profile *profile);
