/* The private part of a perch_record. */
#pragma once

#include "libperch/frames.h"

typedef struct {
    perch_record public; /* first, so that a pointer to it is a pointer to the whole */
    Record record;
    const Sample *sample;
    const Tracepoint *tracepoint; /* NULL unless it is a sample of one */
    Frames *frames;               /* these two are NULL in a stream */
    Worker *worker;
    GArray *fields;     /* perch_field; empty until one is asked for */
    const Attr *attr;   /* of the event that the sample was decoded for */
    perch_field number; /* the last result of perch_record_number */
} CurrentRecord;

/* Fills in the public part, except the thread's name. `event` must stay valid until the handle is
 * closed. */
const perch_record *current_record_set(CurrentRecord *current, const Record *record,
                                       const Sample *sample, const Attr *attr, const char *event,
                                       const Tracepoint *tracepoint);
