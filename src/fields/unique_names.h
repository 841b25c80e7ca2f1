/*
 * Gives places the names that tell apart what would otherwise look the same: "encode(int)",
 * "init (net.c)", "net/util.c", "v2/libfoo.so". All else keeps its usual name.
 */
#pragma once

#include "fields/subject.h"

/* The places of one recording, or of several that are to be compared. Then what is the same code in
 * each gets the same name, and the first is the baseline. */
typedef struct {
    GArray *const *places;
    size_t count;
    Arena *arena; /* for the names */
} PlaceSets;

void unique_names_for_binaries(const PlaceSets *sets);
void unique_names_for_files(const PlaceSets *sets);
/* Only functions whose binaries have one name are namesakes. */
void unique_names_for_functions(const PlaceSets *sets);

/* For views of samples, which have no places: whether a set has any name that the location's
 * function could be given. It is slow. */
bool unique_name_is_among(GHashTable *names, const Location *location, const Symbol *function);
