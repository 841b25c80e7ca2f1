/* Steps through Go's functions, from the frame sizes in its own table. */
#pragma once

#include "binary/go_table.h"
#include "model/frame.h"
#include "unwind/arch.h"
#include "unwind/step.h"

Step go_step(const Arch *arch, Bytes file, const GoTable *table, const GoFunction *function,
             Frame frame, Arena *arena);
