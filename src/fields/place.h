/* A place in the code: a frame with its function, file and line. */
#pragma once

#include "process/frame.h"
#include "symbols/catalog.h"

/* A frame, or one of the inlined calls in it. */
typedef struct {
    Frame frame;
    const Location *location;
    Scope scope;
    struct {
        const char *function, *file, *binary;
    } names; /* see fields/unique_names.h; NULL where the usual name is unique */
} Place;

/* The place must have a symbol. */
static inline const char *place_function_name(const Place *place)
{
    return place->names.function ?: place->scope.symbol->name;
}

static inline const char *place_binary_name(const Place *place)
{
    return place->names.binary ?: place->location->binary->short_name;
}

/* Makes the frame exact if it is a return address that follows no call. */
static inline const Location *frame_locate(Frame *frame, const Catalog *catalog)
{
    const Binary *binary = catalog_binary(catalog, frame->binary);
    if (frame->kind != FRAME_EXACT && binary_return_is_synthetic(binary, frame->offset))
        frame->kind = FRAME_EXACT;
    return binary_locate(binary, frame_code_offset(*frame));
}

/* A sample itself counts in the function that was really called, at the innermost line. */
static inline Place place_of_sample(Frame frame, const Location *location)
{
    return (Place){.frame = frame,
                   .location = location,
                   .scope = {.symbol = location_sampled_function(location),
                             .file = location->scopes[0].file,
                             .line = location->scopes[0].line}};
}

/* The offset shown for a function without a name: its start if known, or else the frame's. */
static inline u64 place_unnamed_offset(const Place *place)
{
    return place->location->unnamed_start ?: frame_shown_offset(place->frame);
}

/* The offset into the function that was really called, which must be known. */
static inline u64 place_symbol_offset(const Place *place)
{
    u64 lowered_by = frame_shown_offset(place->frame) - frame_code_offset(place->frame);
    return place->location->address + lowered_by - location_function(place->location)->start;
}
