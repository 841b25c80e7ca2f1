/* diff's default view as text: the totals, and then the rows that explain their change. */
#pragma once

#include "commands/diff/diff_table.h"

void time_text_write(const Comparison *comparison, const DiffLayout *layout, Terminal *terminal);
