/* Compressing or inflating a whole result at once. */
#pragma once

#include "base/types.h"

typedef enum { WRAP_ZLIB, WRAP_GZIP } Wrapping;

GString *compress_bytes(Bytes bytes, Wrapping wrapping, int level);
/* Returns NULL unless the bytes are one whole gzip stream. */
GBytes *gunzip_bytes(Bytes bytes);
/* The first `size` bytes of a gzip stream, unchecked, and padded with zeros. */
GBytes *gunzip_start(Bytes bytes, size_t size);
