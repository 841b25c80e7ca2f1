/* A recording's frames and stacks in their public form. Each is named once. */
#pragma once

#include "engine/worker.h"

#include <perch.h>

typedef struct Frames Frames;

Frames *frames_new(const Catalog *catalog, bool has_lines);
void frames_free(Frames *frames);

/* For the worker's current sample. */
const perch_frame *frames_of_sample(Frames *frames, Worker *worker);
const perch_stack *frames_of_stack(Frames *frames, Worker *worker);
