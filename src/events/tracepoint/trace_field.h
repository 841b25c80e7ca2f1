/* Where one field lies in a tracepoint's raw data, in the recording machine's terms. */
#pragma once

#include "base/cursor.h"

typedef struct {
    const char *name;
    const char *type; /* as the format declares it, such as "enum hrtimer_mode" */
    u32 offset, size;
    bool swap;
    bool is_signed, is_address, is_array, is_string;
    bool is_text;                 /* an array of char; a string of u8 may be binary data */
    bool is_dynamic, is_relative; /* the field holds the offset and length of its data */
    u8 bits;                      /* of a signed bit-field; otherwise 0 */
    u8 element_size;              /* of an array that a probe fetched; otherwise 0 */
    bool has_string_elements;     /* each is the offset and length of a string */
} TraceField;

static inline bool trace_field_is_number(const TraceField *field)
{
    return !field->is_array &&
           (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

/* These return NULL data, or 0, if the field does not lie inside `raw`. */
Bytes trace_field_bytes(const TraceField *field, Bytes raw);
u64 trace_field_number(const TraceField *field, Bytes raw);
/* A string's bytes, up to any NUL. They are untrusted. */
Bytes trace_field_text(const TraceField *field, Bytes raw);

/* Prints the stored value, without the tracepoint's print format. */
void trace_field_print(const TraceField *field, Bytes raw, GString *out);
