/* What `script` prints for each event: the choices that -F makes, and the defaults. */
#pragma once

#include "fields/field.h"

/* The kernel's types, and one for TYPE_SYNTHESIZED. */
enum { KIND_SYNTH = PERF_TYPE_MAX, EVENT_KINDS };

/* Zeroed, it gives perf's defaults. */
typedef struct {
    struct {
        bool replaces_defaults;
        Choice choices[MOST_FIELDS]; /* by index in the registry */
    } kinds[EVENT_KINDS];
} ScriptFields;

static inline bool attr_is_bpf_output(const Attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT &&
           attr->sample_type & PERF_SAMPLE_RAW;
}

/* Applies one -F: "[KIND:]a,b" or "[KIND:]+a,-b". */
bool script_fields_parse(ScriptFields *fields, const char *text, GError **error);

/* The parts that -F names for any kind of event. */
ScriptParts script_fields_asked(const ScriptFields *fields);

/* Fails if a field was asked for, and none of the events that it was asked for records it. */
bool script_fields_check(const ScriptFields *fields, const GPtrArray *events, GError **error);

/* Whether the field is printed for an event. */
bool script_fields_show(const ScriptFields *fields, const Field *field, const Attr *attr,
                        bool shows_stacks);
