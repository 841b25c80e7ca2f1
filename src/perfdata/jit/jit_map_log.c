#include "perfdata/jit/jit_map_log.h"

#include "perfdata/pack.h"

/* No text map starts with a NUL. All numbers are little-endian. */
static const u8 magic[] = {0, 'P', 'E', 'R', 'C', 'H', 'M', '1'};

Bytes map_log_magic(void)
{
    return bytes_of(magic, sizeof magic);
}

void map_log_pack_header(GByteArray *out, const MapLogEntry *entry)
{
    pack_u64(out, GUINT64_TO_LE(entry->after));
    pack_u64(out, GUINT64_TO_LE(entry->by));
    pack_u32(out, GUINT32_TO_LE(entry->flags));
    pack_u32(out, GUINT32_TO_LE((u32)entry->text.size));
}

bool map_log_open(Cursor *entries, Bytes bytes)
{
    *entries = cursor_over(bytes, HOST_IS_BIG_ENDIAN);
    return bytes_equal(cursor_bytes(entries, sizeof magic), map_log_magic());
}

bool map_log_next(Cursor *entries, MapLogEntry *entry)
{
    Cursor rest = *entries;
    entry->after = cursor_u64(&rest);
    entry->by = cursor_u64(&rest);
    entry->flags = cursor_u32(&rest);
    entry->text = cursor_bytes(&rest, cursor_u32(&rest));
    if (!rest.overrun)
        *entries = rest;
    return !rest.overrun;
}
