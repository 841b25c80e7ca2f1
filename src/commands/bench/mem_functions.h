/* The ways to copy, fill and map memory that `bench mem` compares. */
#pragma once

#include "base/types.h"

/* Of the last three members, a list sets the one for its benchmark. */
typedef struct {
    const char *name, *description;
    void *(*copy)(void *to, const void *from, size_t size);
    void *(*fill)(void *to, int byte, size_t size);
    bool populates;
} MemFunction;

/* Each ends with a zeroed element. */
extern const MemFunction copy_functions[], fill_functions[], map_functions[];
