/* What lies behind a perch_record. */
#pragma once

#include "libperch/frames.h"

typedef struct {
    perch_record public; /* first, so that either points at the other */
    Record record;
    const Sample *sample;
    const Tracepoint *tracepoint; /* NULL unless it is a sample of one */
    Frames *frames;               /* these two are NULL in a stream */
    Worker *worker;
    GArray *fields; /* perch_field; empty until one is asked for */
} RecordInHand;

/* Fills in the public part, but for the thread's name. `event` must outlast the handle's use. */
const perch_record *record_hand_out(RecordInHand *hand, const Record *record, const Sample *sample,
                                    const char *event, const Tracepoint *tracepoint);
