/*
 * Where each thread's stack was last seen to end. The kernel copies past that point, into whatever
 * is mapped next, and the ring reader trims the excess. The unwinders write and the readers
 * read, with no lock.
 */
#pragma once

#include "base/types.h"

/* A slot has the tid in its low bits, and above them the top in steps of 64 bytes. */
enum { STACK_TOP_SLOTS = 4096, STACK_TOP_STEP = 64, TID_BITS = 22 };

typedef struct {
    u64 slots[STACK_TOP_SLOTS];
} StackTops;

/* A top of 0 means unknown. */
static inline void stack_tops_set(StackTops *tops, i32 tid, u64 top)
{
    const u64 steps = top ? top / STACK_TOP_STEP + 2 : 0;
    const u64 value = steps << TID_BITS | (u32)tid;
    u64 *slot = &tops->slots[(u32)tid % STACK_TOP_SLOTS];
    /* It seldom changes, and a write would take the cache line from every reader. */
    if (__atomic_load_n(slot, __ATOMIC_RELAXED) != value)
        __atomic_store_n(slot, value, __ATOMIC_RELAXED);
}

/* How many bytes from the stack pointer on are worth keeping; UINT64_MAX if that is not known. */
static inline u64 stack_tops_room(const StackTops *tops, i32 tid, u64 sp)
{
    const u64 slot = __atomic_load_n(&tops->slots[(u32)tid % STACK_TOP_SLOTS], __ATOMIC_RELAXED);
    const u64 top = (slot >> TID_BITS) * STACK_TOP_STEP;
    return slot % BIT(TID_BITS) == (u32)tid && top > sp ? top - sp : UINT64_MAX;
}
