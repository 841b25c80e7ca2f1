/* Lists of fields, as --sort and --fields give them. A list is a GArray of Field. */
#pragma once

#include "fields/field.h"

/* What the names of tracepoint fields are looked up in. */
typedef struct {
    const GPtrArray *events;
    const GPtrArray *tracepoints; /* by event; NULL for other kinds */
    bool is_raw;                  /* --raw-trace */
} FieldScope;

/* Does nothing if the list has the field already. */
void field_list_add(GArray *list, const Field *field);
/* The list's length if it does not have the field. */
u32 field_list_find(const GArray *list, const Field *field);

static inline bool field_list_has(const GArray *list, const Field *field)
{
    return field_list_find(list, field) < list->len;
}

/* Adds the fields of a list such as "comm,sym,switch.next_pid/raw". */
bool field_list_parse(GArray *list, const char *text, const FieldScope *scope, GError **error);

/* The Fields for a list of recorded numbers, such as "weight,addr". `text` may be NULL. */
GPtrArray *field_numbers_parse(const char *text, const GPtrArray *events, GError **error);
