/* The options of every command that can show a function's code. */
#pragma once

#include "cli/options.h"

/* Over AnnotationOptions, and over a CodeStyle. */
extern const Option annotation_options[], code_style_options[];
