/* How a command declares a table to the printer: its columns, and its style. */
#pragma once

#include "base/types.h"

/* How text shows a number. CSV and JSON have it as it was given, except for COLUMN_HEX. */
typedef enum {
    COLUMN_PLAIN,
    COLUMN_PERCENT,        /* a real, followed by '%' */
    COLUMN_PERCENT_CHANGE, /* the same, with its sign */
    COLUMN_HEX,          /* 0x1f; a string in JSON, where readers lose the low bits of an address */
    COLUMN_KILOBYTES,    /* given in bytes */
    COLUMN_SECONDS,      /* given in nanoseconds, as are the rest; six decimals */
    COLUMN_MILLISECONDS, /* three decimals */
    COLUMN_MICROSECONDS, /* two decimals */
    COLUMN_DURATION,     /* "1.50 ms", in whichever unit suits; nanoseconds in separated text */
} ColumnUnit;

/* The strings must outlive the printer. */
typedef struct {
    const char *heading; /* NULL: the column is not in text */
    const char *key;     /* NULL: the column is not in CSV or JSON */
    int width;           /* as in printf: a negative one aligns left. It includes the suffix. */
    ColumnUnit unit;

    /* For text. */
    const char *subheading; /* on a second line of headings */
    const char *gap;        /* before this column, in place of the table's */
    const char *prefix;     /* before a value's padding. The heading is that much wider. */
    const char *suffix;     /* after a value */
    const char *null_text;  /* for a null value; otherwise that is blank */
    bool is_optional;       /* in a row that does not set it, neither it nor its gap takes room */
    bool crops;             /* longer text is cut to the width */
    bool is_verbatim;       /* the text is perch's own, and is not escaped */

    /* Adjacent columns of one group are an object in JSON, and are headed group.key in CSV. */
    const char *group;
    bool nulls_group; /* on a group's first column: if its value is null, the whole object is */
} TableColumn;

/* What separated text does with a name that contains the separator. */
typedef enum {
    ESCAPE_AS_HEX,    /* writes \xNN for the separator; also drops a name's leading spaces */
    ESCAPE_AS_DOT,    /* writes '.' for the separator */
    ESCAPE_BY_QUOTES, /* as CSV does */
} SeparatorEscape;

typedef struct TablePrinter TablePrinter;

typedef struct {
    const char *key; /* of the array of rows, in JSON */

    const char *indent;         /* starts each row of padded text */
    const char *heading_indent; /* starts headings and rules, in place of that; even if separated */
    const char *gap;            /* between columns; NULL for one space */
    bool trims_lines;           /* drops the spaces at the end of each */
    SeparatorEscape escape;
    const char *after_separator;

    /* For a table inside each row of another. CSV joins the two: it has a line for each inner row,
     * which starts with the outer row's values. */
    TablePrinter *parent;
    const char *csv_prefix; /* before each key, where the two tables' keys would clash */
} TableStyle;
