/* The fields of a sample: what can be sorted on, filtered by and printed. fields/registry.c has an
 * entry for each. */
#pragma once

#include "events/tracepoint/tracepoint.h"
#include "fields/memory_access.h"
#include "fields/place.h"
#include "fields/sample_context.h"
#include "fields/script_parts.h"
#include "fields/sleep_context.h"
#include "perfdata/sample.h"
#include "process/model.h"

/* Columns that are sums over samples. The others are keys, which decide what shares a row. */
typedef enum {
    ROW_SUM_NONE,
    ROW_SUM_CHILDREN,
    ROW_SUM_SELF,
    ROW_SUM_LATENCY_CHILDREN,
    ROW_SUM_LATENCY,
    ROW_SUM_KERNEL,
    ROW_SUM_USER,
    ROW_SUM_GUEST_KERNEL,
    ROW_SUM_GUEST_USER,
    ROW_SUM_SAMPLES,
    ROW_SUM_PERIOD,
    ROW_SUM_COUNT,
} RowSum;

static inline bool row_sum_is_latency(RowSum row_sum)
{
    return row_sum == ROW_SUM_LATENCY || row_sum == ROW_SUM_LATENCY_CHILDREN;
}

/* What a key's cell is made from: counted samples, seen from one place in their stack. */
typedef struct {
    const SampleContext *context;
    const Event *event;
    const Model *model;
    const GArray *cpu_places;     /* CpuPlace; only with NEEDS_CPU */
    const Tracepoint *tracepoint; /* NULL for other events */
    Bytes raw;
    const Place *place;              /* for a branch, its source */
    const Place *target;             /* only for a branch */
    const NamedAccess *named_access; /* only with NEEDS_ACCESS */
    const SleepContext *sleep;       /* only for a sleep, with NEEDS_SLEEP */
    const Place *waker; /* the innermost place of its own that the sleep's waker was in; or NULL */
    u64 samples;        /* in the row, once that is known; until then 1 */
} FieldInput;

typedef struct {
    bool full_source_path;
    bool nanoseconds;
    bool is_bare; /* the value alone, for machines: no "[.] " before a symbol */
} FieldStyle;

typedef struct {
    double sum, count;
} Mean;

/* What a column shows of the Mean of a row's samples. */
typedef enum {
    MEAN_AVERAGE,
    MEAN_PERCENT, /* the average, of values that are 0 or 1 */
    MEAN_RATIO,   /* the average, with a further decimal */
    MEAN_SUM,
    MEAN_SHARE, /* the average, as a percentage of the sum of all the rows' averages */
} MeanForm;

typedef struct Field Field;

typedef void FieldWriter(const Field *field, const FieldInput *input, const FieldStyle *style,
                         GString *out);
typedef i64 FieldNumber(const Field *field, const FieldInput *input);
typedef Mean FieldMeasure(const Field *field, const FieldInput *input);

struct Field {
    const char *name;
    const char *header; /* of its column; NULL if reports do not have the field */

    /* The field needs one of these bits in its event's sample_type; 0 if every sample has it. */
    u64 sample_type;
    const char *sample_type_name;

    /* A number is an integer member of Sample. Other fields have a size of 0. */
    struct {
        u16 offset, size;
        bool is_signed;
    } member;
    bool is_hex;
    void (*format)(u64 value, GString *out); /* if set, it writes words in place of digits */

    /* In reports. A number that has a header and no `write` is a plain key, for which field_as_key
     * fills in the rest. */
    RowSum row_sum;
    Needs needs;
    SymbolDetail detail;
    bool is_right_aligned;
    bool is_of_target;         /* it describes where a branch went */
    bool tells_frames_apart;   /* even if their text is the same */
    bool yields_to_tracepoint; /* a tracepoint's field of the same name hides it */
    const char *made_from;     /* the name of a number, which field_value then gives */
    FieldWriter *write;
    /* If set, decides which samples share a row. Otherwise the cell's text does. */
    void (*write_identity)(const Place *place, GString *out);
    /* If set, orders the rows, and is the value in JSON. Otherwise the text is both. */
    FieldNumber *number;
    /* If set, the column is a mean over a row's own samples, and tells no rows apart. This gives
     * one sample's part in it. */
    FieldMeasure *measure;
    MeanForm mean_form;

    /* In `script`. A number without a part of its own goes at the end of the line. */
    const char *script_name; /* if perf's differs from `name` */
    ScriptParts part;
    bool precedes_ip;    /* the number goes before the ip instead */
    bool is_raw_default; /* printed for raw events without being asked for */

    /* For a field of one event's tracepoint. */
    const TraceField *trace_field;
    u32 event;
};

/* Every writer has the same parameters, and few need them all. */
#define PUBLIC_FIELD_WRITER(name)                                        \
    void name(G_GNUC_UNUSED const Field *field, const FieldInput *input, \
              G_GNUC_UNUSED const FieldStyle *style, GString *out)
#define FIELD_WRITER(name) static PUBLIC_FIELD_WRITER(name)

enum { MOST_FIELDS = 160 };

/* Starts with the RowSums, in order, and ends with an entry that has no name. */
extern const Field field_registry[];

#define FOR_EACH_FIELD(field) for (const Field *field = field_registry; field->name; field++)

typedef enum {
    FIELD_IN_REPORT, /* for --sort and report -F */
    FIELD_IN_SCRIPT, /* for script -F */
    FIELD_AS_NUMBER, /* for --where, JSON samples, Python and libperch */
} FieldUse;

/* NULL if no field of that name has that use. */
const Field *field_find(const char *name, FieldUse use);
/* The same, but the error lists the names. */
const Field *field_require(const char *name, FieldUse use, GError **error);
/* The names, with commas between, for messages, help and completion. */
char *field_names(FieldUse use);

/* A number that some event records; otherwise NULL, with an error. */
const Field *field_require_recorded(const char *name, const GPtrArray *events, GError **error);

/* A field of the registry, as a report uses it. */
Field field_as_key(const Field *field);

/* The bit that has a number kept in each SampleContext; 0 for other fields. */
Needs field_value_bit(const Field *number);
/* For a plain key, or one that is made from a number: that number. */
u64 field_value(const Field *key, const FieldInput *input);

static inline const Field *field_for_row_sum(RowSum row_sum)
{
    return &field_registry[row_sum - ROW_SUM_CHILDREN];
}

static inline bool field_is_number(const Field *field)
{
    return field->member.size;
}

static inline bool field_is_plain_key(const Field *field)
{
    return field->header && !field->row_sum && !field->write && !field->measure;
}

static inline bool field_is_recorded(const Field *field, const Attr *attr)
{
    return !field->sample_type || attr->sample_type & field->sample_type;
}

/* The value of a number. A signed one is extended to 64 bits. */
static inline u64 field_read(const Field *field, const Sample *sample)
{
    const void *at = (const u8 *)sample + field->member.offset;
    switch (field->member.size) {
    case sizeof(u16):
        return *(const u16 *)at;
    case sizeof(u32):
        return field->member.is_signed ? (u64)(*(const i32 *)at) : *(const u32 *)at;
    default:
        return *(const u64 *)at;
    }
}

/* For a key that has a `number`. */
static inline i64 field_number(const Field *field, const FieldInput *input)
{
    return field->number(field, input);
}

static inline const Place *field_place(const Field *field, const FieldInput *input)
{
    return field->is_of_target ? input->target : input->place;
}

static inline bool field_applies_to(const Field *field, u32 event)
{
    return !field->trace_field || field->event == event;
}
