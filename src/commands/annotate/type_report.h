/* Prints the data types that a histogram's samples touch. */
#pragma once

#include "commands/annotate/code_report.h"

typedef struct {
    const char *name; /* only types of this name; "": all; NULL: code is shown instead */
    bool shows_outcomes, shows_mnemonics;
} TypeReport;

/* `code` has the function to look in, the limit and the layout. Fails if there is no type to show.
 */
bool type_report_write(const Histogram *histogram, const TypeReport *report, const CodeReport *code,
                       Terminal *terminal, GError **error);
