/* A comparison of two recordings as a web page, with a differential flame graph. */
#pragma once

#include "commands/diff/comparison.h"
#include "ui/page/page_data.h"

/* The walk has each event's two tables in turn. */
void diff_page_write(Comparison *comparison, Terminal *terminal);
