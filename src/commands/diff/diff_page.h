/* A comparison of two recordings as a web page, with a differential flame graph. */
#pragma once

#include "profile/comparison/comparison.h"
#include "ui/terminal.h"

/* The profiles must have stacks, and the rows must be by binary and function. */
void diff_page_write(const Comparison *comparison, Terminal *terminal);
