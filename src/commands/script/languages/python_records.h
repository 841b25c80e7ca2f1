/* The messages of python_messages.h for records that are not samples. */
#pragma once

#include "engine/worker.h"

/* Appends one for the worker's record to its output, if scripts have a use for it. */
void python_record_write(Worker *worker);
