/* The tables of contended cache lines and of each line's sides, in every format. */
#pragma once

#include "ui/report/false_sharing_text.h"
#include "ui/table/table_output.h"

/* All of `c2c report`. */
void sharing_write(const Sharing *sharing, const SharingLayout *layout, TableOutput *output);

/* The same document as --json prints, for the page. */
json_t *sharing_json(const Sharing *sharing);

/* For the browser: a line of headings, then one for each side of `line`, or with NULL for each
 * cache line. Empty if there are no rows. */
GStrv sharing_table_lines(const Sharing *sharing, const SharedLine *line,
                          const SharingLayout *layout);
