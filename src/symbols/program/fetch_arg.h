/* A probe's fetch argument: the kernel starts from a register, an address or a constant, and
 * follows pointers. */
#pragma once

#include "base/types.h"

enum { MOST_LOADS = 8 };

typedef struct {
    enum { FROM_REGISTER, FROM_ADDRESS, FROM_CONSTANT } source;
    u64 number; /* a DWARF register number, a symbol address or the constant */
    u32 load_count;
    i64 loads[MOST_LOADS];     /* offsets: each is added, and the result is dereferenced */
    i64 addend;                /* pending; the kernel can only add it for another load */
    u32 size;                  /* in bytes */
    u32 bit_count, bit_offset; /* 0 unless it is a bit-field */
    bool is_signed;
    bool needs_frame; /* valid only after the function's prologue */
} FetchArg;

/* Adds a dereference. False if there are too many. */
static inline bool fetch_arg_load(FetchArg *arg)
{
    if (arg->load_count == MOST_LOADS)
        return false;
    arg->loads[arg->load_count++] = arg->addend;
    arg->addend = 0;
    return true;
}

static inline bool fetch_arg_can_be_fetched(const FetchArg *arg)
{
    return !arg->addend && (arg->load_count || arg->source != FROM_ADDRESS);
}
