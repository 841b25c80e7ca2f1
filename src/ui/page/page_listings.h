/* The part of a page's data that holds annotated code. */
#pragma once

#include "profile/annotation/hot_listings.h"

/* Appends the items of a JSON array, one for each HotListing. */
void page_listings_write(const GArray *listings, bool omits_source, GString *out);
