/* The two things about a sample that depend on the records around it, and so need them in order. */
#pragma once

#include "engine/batch.h"
#include "events/record_stats.h"

/* Deliveries, with references to whatever they point into. */
typedef struct {
    GArray *deliveries;
    GPtrArray *blocks;
} Parcel;

typedef struct Settler Settler;

/* Whether the recording has counter values in its samples, or call chains that come later. */
bool settling_is_needed(const Header *header);

Settler *settler_new(const Header *header, Census *census);
void settler_free(Settler *settler);

/* Adds what a record comes to: itself, a sample for each counter that moved, or nothing yet. */
void settler_add(Settler *settler, const Delivery *delivery, Parcel *parcel);
/* Adds the samples whose chains never came. */
void settler_finish(Settler *settler, Parcel *parcel);
