/* The options of every command that can show a function's code. */
#pragma once

#include "cmd/options.h"

/* Over AnnotationOptions. */
extern const Option annotation_options[];
