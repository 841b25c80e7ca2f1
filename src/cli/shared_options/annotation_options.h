/* The options of every command that can show a function's code. */
#pragma once

#include "cli/options.h"

/* The first fills in AnnotationOptions, and the second a CodeStyle. */
extern const Option annotation_options[], code_style_options[];
extern const ConfigKey annotation_config_keys[];
