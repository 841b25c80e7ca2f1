/* The registry of what a report can be sorted on and can show. */
#pragma once

#include "fields/subject.h"

/* Columns that are sums over samples. The others are keys, which decide what shares a row. */
typedef enum {
    METRIC_NONE,
    METRIC_CHILDREN,
    METRIC_SELF,
    METRIC_KERNEL,
    METRIC_USER,
    METRIC_SAMPLES,
    METRIC_PERIOD,
    METRIC_COUNT,
} Metric;

typedef struct {
    bool full_source_path;
    bool nanoseconds;
    bool is_bare; /* the value alone, for machines: no "[.] " before a symbol */
} FieldStyle;

typedef struct Field Field;

struct Field {
    const char *name;
    const char *header;
    Metric metric;
    Needs needs;
    Detail detail;
    bool is_right_aligned;
    bool is_of_target; /* about where a branch went */

    void (*write)(const Field *field, const Subject *subject, const FieldStyle *style,
                  GString *out);
    /* If set, says which subjects are the same. Otherwise their text does. */
    void (*write_identity)(const Place *place, GString *out);
    /* If set, orders the rows, and is the value in JSON. Otherwise the text is both. */
    i64 (*number)(const Subject *subject);

    /* For a field of one event's tracepoint. */
    const TraceField *trace_field;
    u32 event;
};

/* Every writer has the same parameters, and few need them all. */
#define WRITER(name)                                                           \
    static void name(G_GNUC_UNUSED const Field *field, const Subject *subject, \
                     G_GNUC_UNUSED const FieldStyle *style, GString *out)

/* NULL if there is no such field. Fields of tracepoints are in fields/list.h. */
const Field *field_named(const char *name);
const Field *field_for_metric(Metric metric);
Field field_for_trace_field(u32 event, const TraceField *trace_field, bool is_raw);
/* Every name, for messages and help. */
char *field_names(void);

/* For a key that has a `number`. */
static inline i64 field_number(const Field *field, const Subject *subject)
{
    return field->number(subject);
}

static inline const Place *field_place(const Field *field, const Subject *subject)
{
    return field->is_of_target ? subject->target : subject->place;
}

static inline bool field_applies_to(const Field *field, u32 event)
{
    return !field->trace_field || field->event == event;
}
