/* The options of `record`. */
#pragma once

#include "commands/record/record_settings.h"

/* They fill a RecordSettings. */
extern const Option record_options[];
