/* Turns addresses into frames. Each worker has its own locator, which caches recent lookups. */
#pragma once

#include "process/frame.h"
#include "process/model.h"

enum { LOCATOR_SLOTS = 256 };

typedef struct {
    const Model *model;
    const AddressSpace *kernel;
    const AddressSpace *process; /* of the current sample; may be NULL */
    u64 moment;
    struct LocatorSlot {
        const AddressSpace *space;
        MappingSpan span;
    } slots[LOCATOR_SLOTS];
} Locator;

/* Call this whenever the model has changed. */
static inline void locator_reset(Locator *locator, const Model *model)
{
    *locator = (Locator){.model = model, .kernel = model_kernel(model)};
}

static inline const MappingSpan *locator_span(Locator *locator, u16 cpu_mode, u64 address)
{
    const AddressSpace *space = cpu_mode == PERF_RECORD_MISC_USER ? locator->process
                                : cpu_mode == PERF_RECORD_MISC_KERNEL
                                    ? locator->kernel
                                    : model_guest_space(locator->model, locator->process, cpu_mode);
    struct LocatorSlot *slot =
        &locator->slots[(address >> 16 ^ (uintptr_t)space >> 4) % LOCATOR_SLOTS];
    const MappingSpan *span = &slot->span;
    if (G_UNLIKELY(slot->space != space || address < span->start || address >= span->end ||
                   locator->moment < span->since || locator->moment >= span->until))
        *slot = (struct LocatorSlot){.space = space,
                                     .span = address_space_find(space, address, locator->moment)};
    return span;
}

static inline const Mapping *locator_mapping(Locator *locator, u16 cpu_mode, u64 address)
{
    return locator_span(locator, cpu_mode, address)->mapping;
}

/* If no mapping is newer than the current sample, a number that is the same for just those samples
 * of its process that see the same mappings. Otherwise 0. */
static inline u64 locator_version(const Locator *locator)
{
    const AddressSpace *process = locator->process ?: locator->kernel;
    const Mappings *own = &process->mappings, *jit = &process->jit_code,
                   *kernel = &locator->kernel->mappings;
    const u64 changed_at = MAX(MAX(own->changed_at, jit->changed_at), kernel->changed_at);
    return changed_at <= locator->moment ? 1 + (u64)own->count + jit->count + kernel->count : 0;
}

static inline Frame frame_in(const Mapping *mapping, u16 cpu_mode, u64 address, FrameKind kind)
{
    if (!mapping)
        return (Frame){.offset = address, .kind = FRAME_EXACT, .cpu_mode = cpu_mode};
    return (Frame){.offset = address + mapping->to_offset,
                   .binary = mapping->binary,
                   .kind = kind,
                   .cpu_mode = cpu_mode};
}

static inline Frame locator_frame(Locator *locator, u16 cpu_mode, u64 address, FrameKind kind)
{
    return frame_in(locator_mapping(locator, cpu_mode, address - (kind != FRAME_EXACT)), cpu_mode,
                    address, kind);
}
