/* A comparison in the layout of perf's diff. */
#pragma once

#include "profile/comparison/comparison.h"
#include "ui/report/report_text.h"

typedef struct {
    TextLayout text;
    bool shows_periods, shows_formula;
} DiffLayout;

void diff_text_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal);
