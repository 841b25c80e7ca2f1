/* The keys that are about the memory that a sample touched. */
#pragma once

#include "fields/field.h"

/* It ends with one that has no name. */
extern const Field memory_fields[];
