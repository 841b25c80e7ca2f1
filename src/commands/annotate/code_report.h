/* Annotates a histogram's hot functions in parallel, and prints them as text. */
#pragma once

#include "ui/annotation/code_text.h"
#include "ui/terminal.h"

typedef struct {
    const char *name; /* only functions of this name; NULL: all */
    double percent_limit;
    bool with_children;
    const AnnotationOptions *annotation;
    CodeLayout layout;
} CodeReport;

typedef struct {
    u64 shown;
    GPtrArray *failures; /* a message for each binary and cause that left functions out */
} CodeOutcome;

/* Fails if the report would have no function to show. */
bool code_report_check(const Histogram *histogram, const CodeReport *report, GError **error);

/* The caller must clear the outcome. */
CodeOutcome code_report_write(const Histogram *histogram, const CodeReport *report,
                              Terminal *terminal);

static inline void code_outcome_clear(CodeOutcome *outcome)
{
    g_ptr_array_unref(outcome->failures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeOutcome, code_outcome_clear)
