/* The data of the page's tab of source: `Listing` in web/data.d.ts. */
#pragma once

#include "profile/annotation/hot_listings.h"

/* Writes the HotListings, without brackets around them. */
void page_listings_write(const GArray *listings, bool omits_source, GString *out);
