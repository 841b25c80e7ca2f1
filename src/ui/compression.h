/* Compressing or inflating a whole result at once. */
#pragma once

#include "base/types.h"

typedef enum { WRAP_ZLIB, WRAP_GZIP } Wrapping;

GString *compress_bytes(Bytes bytes, Wrapping wrapping, int level);
/* NULL unless it is one whole gzip stream. */
GBytes *gunzip_bytes(Bytes bytes);
/* Up to `size` bytes of that, unchecked, and zeros for the rest. */
GBytes *gunzip_start(Bytes bytes, size_t size);
