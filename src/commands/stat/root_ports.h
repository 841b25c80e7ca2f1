/* The traffic through each PCIe root port of an Intel server, for --iostat. */
#pragma once

#include "events/metrics/metrics.h"

typedef struct {
    u32 segment, bus;
    const Pmu *pmu; /* the IIO stack's */
    int die, cpu;   /* the PMU has a stack on each die, which that CPU reads */
} RootPort;

/* Returns an array of RootPort: those of a list such as "0000:17,0:3a", or with NULL, all. */
GArray *root_ports_find(const GPtrArray *pmus, const char *names, GError **error);

/* "0000:17" */
char *root_port_name(const RootPort *port);
void root_ports_write_list(const GArray *ports, GString *out);

/* Adds the events of those ports, and a ChosenMetric for each direction of traffic. */
bool root_ports_add_events(const GArray *ports, EventList *list, GPtrArray *metrics,
                           GError **error);
