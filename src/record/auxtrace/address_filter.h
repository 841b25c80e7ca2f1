/*
 * Address filters, which limit a hardware trace to parts of the code:
 *
 *     filter|start|stop|tracestop START [/ SIZE] [@ FILE], ...
 *
 * START and SIZE are numbers or functions. The kernel takes only numbers.
 */
#pragma once

#include "events/spec.h"

/* Replaces the event's filter with the kernel's form of it. */
bool address_filters_resolve(EventSpec *spec, bool is_system_wide, GError **error);
