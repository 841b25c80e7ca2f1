#include "ui/compression.h"

#include "base/cursor.h"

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

GBytes *gunzip_bytes(Bytes bytes)
{
    enum { MOST_INFLATION = 1032 };
    if (bytes.size < sizeof(u32))
        return NULL;
    const u32 size = load_u32(bytes.data + bytes.size - sizeof size, HOST_IS_BIG_ENDIAN);
    g_autofree u8 *out = size / MOST_INFLATION <= bytes.size ? g_try_malloc(size) : NULL;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool is_whole = out && libdeflate_gzip_decompress(inflater, bytes.data, bytes.size, out,
                                                            size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&out), size) : NULL;
}

/* libdeflate has no streams, but fills its buffer in order until a block or a match does not fit.
 */
GBytes *gunzip_start(Bytes bytes, size_t size)
{
    enum { LONGEST_STORED_BLOCK = 1 << 16 };
    u8 *out = g_malloc0(size + LONGEST_STORED_BLOCK);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    libdeflate_gzip_decompress(inflater, bytes.data, bytes.size, out, size + LONGEST_STORED_BLOCK,
                               &(size_t){0});
    libdeflate_free_decompressor(inflater);
    return g_bytes_new_take(out, size);
}
