/* The processes of a recording in progress: their mappings as the records tell, and the files
 * behind those. */
#pragma once

#include "capture/holdings.h"
#include "unwind/stack_reader.h"

typedef struct {
    const Event *first; /* whose layout the records have */
    Catalog *catalog;
    Model *model;
    StackReader stacks;
    Holdings *holdings;
    GArray *changes;           /* records that wait their turn */
    u64 applied, most_applied; /* since the model was last cut down */
    GArray *suspects;          /* processes that may have copied their code */
} Scene;

void scene_init(Scene *scene, const Event *first, const HoldingOptions *options);
void scene_clear(Scene *scene);

/* Hears the records that a file starts with. `earlier` is of the file before, or NULL. */
void scene_open(Scene *scene, Bytes present, const Scene *earlier);

/* Takes note of any record, in any order. One of a mapping may be amended where it lies. */
void scene_hear(Scene *scene, const Record *record);

/* Acts on those up to `time`, all of which must have been heard. Appends records of any copies of
 * code that come to light, with times no earlier than `earliest`. */
void scene_advance(Scene *scene, u64 time, u64 earliest, GByteArray *out);

/* For after the samples up to `time`: caches what they hit, and now and then forgets the past. */
void scene_tidy(Scene *scene, u64 time);
