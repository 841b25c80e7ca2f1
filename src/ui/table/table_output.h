/* Where a command's tables go, in which format, and the JSON document around them. */
#pragma once

#include "ui/json_text.h"
#include "ui/terminal.h"

/* As wide as the target of an option with a mask. */
typedef u64 TableFormat;
enum { TABLE_TEXT, TABLE_CSV, TABLE_JSON };

typedef enum {
    JSON_STYLE_INDENTED,
    JSON_STYLE_COMPACT,  /* one document without spaces, and a line for each item of an array */
    JSON_STYLE_ONE_LINE, /* the same, without the line breaks */
    JSON_STYLE_LINES, /* no document: an object on each line, spaced and rounded as perf stat's */
} JsonStyle;

typedef struct {
    TableFormat format;
    GString *out;
    Terminal *terminal;    /* if set, `out` is written to it whenever a row fills it */
    const char *separator; /* if set, text has this between columns, and no padding */
    JsonStyle json_style;
    bool keeps_all_digits; /* of reals in JSON, which otherwise have eight */
    bool has_csv_heading;  /* set by the first table, or by a caller who continues an output */

    /* Private, and zero at first. */
    int depth;
    bool needs_comma;
} TableOutput;

/* Adds text that only the text format has: a title, a rule, a total. */
void table_output_text(TableOutput *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The rest writes nothing unless the format is JSON. */

/* `key` is NULL for the document itself, and for an item of an array. */
void table_output_open_object(TableOutput *output, const char *key);
void table_output_close_object(TableOutput *output);
void table_output_open_array(TableOutput *output, const char *key);
void table_output_close_array(TableOutput *output);

/* Adds the members of `object` to the open object, and frees `object`. */
void table_output_members(TableOutput *output, json_t *object);

/* For the printer, which has checked the format: the start of a member or item, and its value. */
void table_output_key(TableOutput *output, const char *key);
void table_output_string(TableOutput *output, const char *untrusted);
void table_output_value(TableOutput *output, const json_t *value);
