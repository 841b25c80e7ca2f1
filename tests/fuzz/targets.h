/* A function for each parser, which takes any bytes. FUZZ_TARGET chooses one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
