/* The text around the table of diff's default view. */
#pragma once

#include "commands/diff/change_text.h"

/* The totals and their change, and a line for each recording. */
void time_heading_write(const Comparison *comparison, const ComparedEvent *compared,
                        const ChangeStyle *style, GString *out);

/* What makes a recording's figures less trustworthy. */
void time_notes_write(const Comparison *comparison, const ComparedEvent *compared, GString *out);
