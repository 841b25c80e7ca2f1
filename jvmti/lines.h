/* The source lines and inlined calls of a compiled method, as jitdump has them. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes the body of a record of lines, or nothing if the JVM's `compile_info` has none. With
 * `is_sparse`, it has them only for calls and safepoints. */
void lines_put(FILE *out, jvmtiEnv *jvm, const void *code, const void *compile_info,
               bool is_sparse);
