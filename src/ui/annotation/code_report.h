/* The annotated code of a histogram's hot functions, as text. */
#pragma once

#include "ui/annotation/code_text.h"
#include "ui/terminal.h"

typedef struct {
    const char *name; /* only the functions that have it; NULL: all */
    double percent_limit;
    const AnnotationOptions *annotation;
    CodeLayout layout;
} CodeReport;

typedef struct {
    u64 shown;
    GPtrArray *failures; /* a line for each binary, and cause, that functions were left out for */
} CodeOutcome;

/* False, with the reason, if it would have no function to show. */
bool code_report_check(const Histogram *histogram, const CodeReport *report, GError **error);

/* Clear the outcome. */
CodeOutcome code_report_write(const Histogram *histogram, const CodeReport *report,
                              Terminal *terminal);

static inline void code_outcome_clear(CodeOutcome *outcome)
{
    g_ptr_array_unref(outcome->failures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeOutcome, code_outcome_clear)
