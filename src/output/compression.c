#include "output/compression.h"

#include <libdeflate.h>

GString *compress_bytes(Bytes bytes, Wrapping wrapping, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    GString *out = g_string_sized_new(libdeflate_gzip_compress_bound(compressor, bytes.size));
    g_string_set_size(out,
                      (wrapping == WRAP_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
                          compressor, bytes.data, bytes.size, out->str, out->allocated_len));
    libdeflate_free_compressor(compressor);
    return out;
}
