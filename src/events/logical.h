/*
 * On a hybrid processor, an event is recorded once for each kind of core: `cycles` becomes
 * `cpu_core/cycles/` and `cpu_atom/cycles/`. Those are the parts of one logical event.
 */
#pragma once

#include "perfdata/event.h"

typedef struct {
    /* For each recorded event: itself, or the merged event, which has the index, group and attr of
     * its first part and names no PMU. */
    GPtrArray *of;
    GPtrArray *all;    /* the distinct events of `of` */
    GPtrArray *merged; /* owns the merged events */
} LogicalEvents;

/* The events must be named already. Without `merges`, each is its own logical event. */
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

/* Whether the event's name or attr ties it to one kind of core. */
bool event_names_core_kind(const Event *event);
