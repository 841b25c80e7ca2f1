/* The events of this machine, as `list` shows them. */
#pragma once

#include "events/listing.h"

typedef struct {
    bool shows_briefs, shows_details, shows_definitions, is_json, is_raw;
    int tracefs; /* for tracepoints' fields; -1 if it is not open */
} ListingLayout;

void listing_text_write(const GArray *entries, const ListingLayout *layout, GString *out);
