/* A ring buffer that the kernel writes records into. */
#pragma once

#include "kernel/perf_event_open.h"
#include "perfdata/abi.h"
#include "perfdata/record.h"

typedef enum {
    /* Mmap, comm and fork records, kept apart so that samples cannot crowd them out. */
    RING_SIDE_BAND,
    RING_SAMPLES,     /* when it is full, new samples are lost */
    RING_OVERWRITTEN, /* written backwards; when it is full, old samples are overwritten */
    RING_TRACED,      /* hardware writes packets to an AUX area beside it */
} RingKind;

typedef struct {
    int fd;
    RingKind kind;
    bool is_unpolled; /* it is overwritten, or its thread has exited */
    bool is_deferred; /* left out of the next poll */
    /* A small sample or a large side-band record may not have fitted; the reader clears this. */
    bool was_full;
    struct perf_event_mmap_page *control;
    size_t size;     /* of the data, a power of two */
    u64 taken_to;    /* where an overwritten ring's head was when it was last drained */
    u64 overwritten; /* about how many records were lost before that; the reader clears this */
    EventSite site;
    u32 rate_divisor; /* its events' rates are lowered by this factor */
    const u8 *aux;
    size_t aux_size;
    u32 aux_index;
} Ring;

/* False, with errno, on failure. */
bool ring_map(Ring *ring, size_t size);
bool ring_map_aux(Ring *ring, size_t size, bool is_overwritten);
void ring_unmap(Ring *ring);

bool ring_is_empty(const Ring *ring);
bool ring_is_half_full(const Ring *ring);

/* Appends the records written since the last drain, oldest first. */
void ring_drain(Ring *ring, GByteArray *out);

/* The same, but `copy` decides what to append for each record. */
typedef void RecordCopier(void *context, const Record *record, GByteArray *out);
void ring_drain_through(Ring *ring, RecordCopier *copy, void *context, GByteArray *out);

/* Passes the start of each record in an overwritten ring buffer to `copy`, newest first, without
 * consuming them. */
void ring_peek(const Ring *ring, RecordCopier *copy, void *context, GByteArray *out);

u64 ring_aux_head(const Ring *ring);
/* Appends bytes of the AUX area, going round its end. */
void ring_copy_aux(const Ring *ring, u64 position, size_t size, GByteArray *out);
/* Lets the hardware write over what is before `tail`. */
void ring_release_aux(Ring *ring, u64 tail);
