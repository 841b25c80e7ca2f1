/* The perf_event_open system call, and probes of what it supports on this machine. */
#pragma once

#include "perfdata/attr.h"

#include <sys/types.h>

typedef struct {
    pid_t tid; /* 0: perch itself; -1: whatever runs on the CPU; or a cgroup's descriptor */
    int cpu;   /* -1: wherever the thread runs */
    bool is_cgroup;
} EventSite;

#define OWN_THREAD ((EventSite){.tid = 0, .cpu = -1})

/* An event that counts nothing, and that any user who may use perf events can open. */
#define DUMMY_ATTR                         \
    ((Attr){.type = PERF_TYPE_SOFTWARE,    \
            .config = PERF_COUNT_SW_DUMMY, \
            .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV})

/* `leader` is a descriptor, or -1. Returns -1, with errno, on failure. */
int event_open(const Attr *attr, EventSite site, int leader);

/* The errno from opening the event on perch's own user code; 0 if it opens. */
int event_probe(Attr attr);

bool is_denial(int cause);
/* Whether this machine has the event at all, permission aside. */
bool event_exists(const Attr *attr);
