/* Works out how to step from a frame, which takes a while. rule_cache.h keeps the results. */
#pragma once

#include "process/frame.h"
#include "unwind/step.h"

/* Rules that are derived from the code are put in the arena. */
Step step_in_file(const Arch *arch, const Binary *binary, CfiReader *reader, Frame frame,
                  Arena *arena);
Step step_in_jit_code(const Arch *arch, const Binary *binary, Frame frame);
