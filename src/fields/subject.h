/* What a field is asked about: a sample, seen from one place in the code. */
#pragma once

#include "events/tracepoint/tracepoint.h"
#include "fields/memory_access.h"
#include "perfdata/event.h"
#include "process/frame.h"
#include "symbols/catalog.h"

/* The parts of a sample that matter to a query. Samples that differ only in others are counted as
 * one. */
typedef enum {
    NEEDS_COMM = 1 << 0,
    NEEDS_PID = 1 << 1,
    NEEDS_TID = 1 << 2,
    NEEDS_CPU = 1 << 3,
    NEEDS_TIME = 1 << 4,
    NEEDS_WEIGHT = 1 << 5,
    NEEDS_RAW = 1 << 6,
    NEEDS_BRANCH = 1 << 7,
    NEEDS_ACCESS = 1 << 8, /* an Access takes the place of the raw data */
} Needs;

enum {
    BRANCH_MISPREDICTED = 1,
    BRANCH_PREDICTED = 2,
    BRANCH_IN_TRANSACTION = 4,
    BRANCH_ABORTED = 8
};

/* Has no padding, so that it can be hashed. What is not needed is zero. */
typedef struct {
    const char *comm; /* NULL if the thread has no name; then `tid` is kept */
    u64 time;
    u64 weight;
    u16 event;
    u8 cut;    /* why the stack stops short, if it does */
    u8 wakeup; /* a Wakeup */
    i32 pid, tid, cpu;
    u32 raw_size;
    u16 branch_cycles, branch_flags;
} Context;

static inline size_t context_size(const Context *context)
{
    return sizeof *context;
}

/* A frame, or one of the inlined calls in it. */
typedef struct {
    Frame frame;
    const Location *location;
    Scope scope;
    struct {
        const char *function, *file, *binary;
    } names; /* that tell it from its namesakes in a profile; NULL: the usual one will do */
} Place;

/* It must have a symbol. */
static inline const char *place_function_name(const Place *place)
{
    return place->names.function ?: place->scope.symbol->name;
}

static inline const char *place_binary_name(const Place *place)
{
    return place->names.binary ?: place->location->binary->short_name;
}

/* A return address that turns out not to follow a call is made an exact one. */
static inline const Location *frame_locate(Frame *frame, const Catalog *catalog)
{
    const Binary *binary = catalog_binary(catalog, frame->binary);
    if (frame->kind != FRAME_EXACT && binary_return_is_planted(binary, frame->offset))
        frame->kind = FRAME_EXACT;
    return binary_locate(binary, frame_code_offset(*frame));
}

/* A sample itself counts in the function that was really called, at the innermost line. */
static inline Place place_of_sample(Frame frame, const Location *location)
{
    return (Place){
        frame,
        location,
        {location_sampled_function(location), location->scopes[0].file, location->scopes[0].line}};
}

/* What stands for a function without a name: where it starts, or else the place itself. */
static inline u64 place_unnamed_offset(const Place *place)
{
    return place->location->unnamed_start ?: frame_shown_offset(place->frame);
}

/* How far into the function that was really called. There must be one. */
static inline u64 place_symbol_offset(const Place *place)
{
    u64 lowered_by = frame_shown_offset(place->frame) - frame_code_offset(place->frame);
    return place->location->address + lowered_by - location_function(place->location)->start;
}

typedef struct {
    const Context *context;
    const Event *event;
    const Tracepoint *tracepoint; /* NULL for other events */
    Bytes raw;
    const Place *place;  /* for a branch, its source */
    const Place *target; /* only for a branch */
    const Datum *datum;  /* only with NEEDS_ACCESS */
    u64 samples;         /* in its row, once that is known; until then 1 */
} Subject;
