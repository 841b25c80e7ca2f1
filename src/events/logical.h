/*
 * On a hybrid processor, an event is recorded once for each kind of core: `cycles` becomes
 * `cpu_core/cycles/` and `cpu_atom/cycles/`. Those are the parts of one logical event.
 */
#pragma once

#include "perfdata/event.h"

typedef struct {
    /* By recorded event: itself, or one that stands for all the parts. That has the index, group
     * and attr of the first, and names no PMU. */
    GPtrArray *of;
    GPtrArray *all;    /* each of those once */
    GPtrArray *merged; /* those that stand for several */
} LogicalEvents;

/* The events must have their names. Without `merges`, each stands for itself. */
void logical_events_init(LogicalEvents *logical, const GPtrArray *recorded, bool merges);
void logical_events_clear(LogicalEvents *logical);

static inline const Event *logical_event(const LogicalEvents *logical, const Event *recorded)
{
    return logical->of->pdata[recorded->index];
}

/* What a generic event counts, whichever kind of core it is for. */
static inline u64 config_without_pmu(const Attr *attr)
{
    return attr_is_generic(attr) ? attr->config & PERF_HW_EVENT_MASK : attr->config;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogicalEvents, logical_events_clear)

/* Whether its name or its attr says that it is of one kind of core. */
bool event_names_core_kind(const Event *event);
