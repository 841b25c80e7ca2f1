/* A PMU, as sysfs describes it. */
#pragma once

#include "perfdata/attr.h"
#include "perfdata/auxtrace_abi.h"

typedef struct {
    char *name;
    u32 type;
    bool is_core; /* it is in the processor's cores, and has the generic hardware events */
    /* For a core PMU, the CPUs of its kind. For an uncore PMU, which counts for the whole machine
     * and cannot follow a thread, the CPUs to read it from. NULL: any. */
    GArray *cpus;
    bool is_one_kind; /* it is one of several core PMUs, on a hybrid processor */
} Pmu;

/* A name for some terms, from sysfs or from a vendor's table. The unit is interned. */
typedef struct {
    const char *terms, *unit;
    double scale;
    bool is_gauge; /* a .snapshot event: it reads a level, and does not accumulate */
} Alias;

/* Returns the Pmus: core PMUs first, and the rest by name. */
GPtrArray *pmus_load(void);

/* The trace that its events write to an AUX area, if perch records that. `pmu` may be NULL. */
AuxtraceType pmu_trace_type(const Pmu *pmu);

/* Describes the trace that an event writes to an AUX area, if perch cannot record it; otherwise
 * NULL. */
const char *pmus_unsupported_trace(const GPtrArray *pmus, const Attr *attr);

/* A pattern may be a glob, and may leave out "uncore_" and the number of an instance. */
bool pmu_matches(const Pmu *pmu, const char *pattern);

bool pmu_alias(const Pmu *pmu, const char *name, Alias *alias);
/* Also has names such as "NAME.unit", which pmu_alias refuses. */
GPtrArray *pmu_alias_names(const Pmu *pmu);

/* A file in the PMU's folder, as text or NULL; and as a number. */
char *pmu_file(const Pmu *pmu, const char *path);
i64 pmu_number(const Pmu *pmu, const char *path, i64 otherwise);

/* The sinks that a CoreSight trace can be sent to. */
GPtrArray *pmu_sink_names(const Pmu *pmu);

GPtrArray *pmu_capability_names(const Pmu *pmu);
/* NULL if the PMU lacks that capability. */
char *pmu_capability(const Pmu *pmu, const char *name);

bool pmu_has_format(const Pmu *pmu, const char *term);
GPtrArray *pmu_format_names(const Pmu *pmu);
/* Puts a value into the bits that the term's format names. */
bool pmu_encode(const Pmu *pmu, const char *term, u64 value, Attr *attr, GError **error);
/* The bits of `config` that a term sets; 0 if it is unknown, or is in another word. */
u64 pmu_term_mask(const Pmu *pmu, const char *term);

/* The word of an attr that "config", "config1" and so on name; NULL for any other name. */
u64 *attr_config_word(Attr *attr, const char *name);
