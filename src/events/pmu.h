/* A source of events, as sysfs describes it. */
#pragma once

#include "perfdata/attr.h"

typedef struct {
    char *name;
    u32 type;
    bool is_core; /* it is in the processor's cores, and has the generic hardware events */
    /* For a core PMU, the CPUs of its kind. For another, those to read it from: it then counts
     * for the whole machine, and cannot follow a thread. NULL: any. */
    GArray *cpus;
    bool is_one_kind; /* of the several kinds of core of a hybrid processor */
} Pmu;

/* A name for some terms, from sysfs or from a vendor's table. The unit is interned. */
typedef struct {
    const char *terms, *unit;
    double scale;
    bool is_gauge; /* it reads a level, and does not add up */
} Alias;

/* Returns Pmus: the cores' first, and the rest by name. */
GPtrArray *pmus_load(void);

/* Whether its events write packets to an AUX area, and perch can read those. */
static inline bool pmu_traces(const Pmu *pmu)
{
    return g_str_has_prefix(pmu->name, "arm_spe");
}

/* What an event writes to an AUX area, if that is something that perch cannot read; or NULL. */
const char *pmus_unread_trace(const GPtrArray *pmus, const Attr *attr);

/* A pattern may be a glob, and may leave out "uncore_" and the number of an instance. */
bool pmu_matches(const Pmu *pmu, const char *pattern);

bool pmu_alias(const Pmu *pmu, const char *name, Alias *alias);
GPtrArray *pmu_alias_names(const Pmu *pmu);

GPtrArray *pmu_capability_names(const Pmu *pmu);
/* NULL if it lacks that one. */
char *pmu_capability(const Pmu *pmu, const char *name);

bool pmu_has_format(const Pmu *pmu, const char *term);
GPtrArray *pmu_format_names(const Pmu *pmu);
/* Puts a value into the bits that the term's format names. */
bool pmu_encode(const Pmu *pmu, const char *term, u64 value, Attr *attr, GError **error);

/* The word of an attr that "config", "config1" and so on name; NULL for any other name. */
u64 *attr_config_word(Attr *attr, const char *name);
