/* An annotated function, as text. */
#pragma once

#include "ui/annotation/code_lines.h"

typedef struct {
    CodeStyle style;
    bool has_gutter; /* for jump arrows. Otherwise the layout is perf's --stdio */
    bool sums_lines, uses_colour, is_quiet;
} CodeLayout;

/* `hot_lines`, which may be NULL, are listed first. */
void code_text_write(const Annotation *annotation, const InstructionSamples *counts,
                     const GArray *hot_lines, const CodeLayout *layout, GString *out);
