/*
 * Gives places the names that tell apart what would otherwise look the same: "encode(int)",
 * "init (net.c)", "net/util.c", "v2/libfoo.so". All else keeps its usual name.
 */
#pragma once

#include "fields/place.h"

/* The places of one recording, or of several that are to be compared. In a comparison, the same
 * code gets the same name in each, and the first set is the baseline. */
typedef struct {
    GArray *const *places;
    size_t count;
    Arena *arena; /* for the names */
    Pool *pool;
} PlaceSets;

void unique_names_for_binaries(const PlaceSets *sets);
/* For source files and functions. Name the binaries first: functions need telling apart only if
 * their binaries have the same name. */
void unique_names_for_code(const PlaceSets *sets);

/* Whether `names` has any unique name that the function could be given. It is slow, and is for
 * commands that list samples, which have no set of places. */
bool unique_name_is_among(GHashTable *names, const Location *location, const Symbol *function);
