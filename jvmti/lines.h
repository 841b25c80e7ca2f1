/* The source lines and inlined calls of a compiled method, as jitdump has them. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes the body of a JITDUMP_LINES record, or nothing if `compile_info` has no lines. `is_sparse`
 * says that it has them only for calls and safepoints. */
void lines_put(FILE *out, jvmtiEnv *jvm, const void *code, const void *compile_info,
               bool is_sparse);
