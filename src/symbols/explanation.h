/* What -v says of a binary: where its names came from, and why some are missing. */
#pragma once

#include "symbols/binary.h"

/* Says nothing of a binary that has not been looked for. */
void binary_explain(const Binary *binary, MessageFunction *say);
