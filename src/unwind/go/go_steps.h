/* Unwind steps for Go functions, from the frame sizes in the pclntab. */
#pragma once

#include "process/frame.h"
#include "symbols/go/go_table.h"
#include "symbols/instructions/effect.h"
#include "unwind/step.h"

Step go_step(const Arch *arch, Bytes file, const GoTable *table, const GoFunction *function,
             Frame frame, Arena *arena);
