/* How the kernel can get at a value when a probe is hit: it starts from one number, and follows
 * pointers. */
#pragma once

#include "base/types.h"

enum { MOST_LOADS = 8 };

typedef struct {
    enum { FROM_REGISTER, FROM_ADDRESS, FROM_CONSTANT } source;
    u64 number; /* of the register in DWARF, an address in the program's terms, or the constant */
    u32 load_count;
    i64 loads[MOST_LOADS];     /* each is added, and what lies there is read */
    i64 addend;                /* to be added last, which the kernel can only do for another load */
    u32 size;                  /* in bytes */
    u32 bit_count, bit_offset; /* 0: all */
    bool is_signed;
    bool needs_frame; /* which is not there until the function's prologue has run */
} FetchArg;

/* Goes from a pointer to what it points at. */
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
