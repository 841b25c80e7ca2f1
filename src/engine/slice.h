/* Cuts the time order into slices, so that workers can merge the batches of each at once. Records
 * of one moment keep their order in the file. */
#pragma once

#include "engine/batch.h"

typedef struct {
    u64 number;
    GArray *shares; /* the batches that may have records in it */
    OrderKey end;
    size_t most_text;   /* if its records make more, the rest should wait until that is written */
    GPtrArray *records; /* TimedRecord, once it is merged */
    GArray *decoded, *heap;
    GString *bytes; /* of the batches that waited in their files */
} OrderSlice;

/* A OrderSlice can be used again and again. */
void slice_init(OrderSlice *slice);
void slice_clear(OrderSlice *slice);

/* Reads the slice's batches and fills in its records. False if the file could not be read. */
bool slice_merge(OrderSlice *slice, const Header *header, bool only_samples);
/* Lets go of the memory that the records point into. */
void slice_release(OrderSlice *slice);

typedef struct Slicer Slicer;

Slicer *slicer_new(void);
void slicer_free(Slicer *slicer);
/* Takes ownership of the batches' blocks. */
void slicer_add(Slicer *slicer, const Window *window, bool only_samples);

/* Cuts off the next slice, of a size whose text will stay in the processor's cache, if each record
 * makes `text_size` bytes. False if nothing is left before the window's horizon. */
bool slicer_take(Slicer *slicer, size_t text_size, OrderSlice *slice);
