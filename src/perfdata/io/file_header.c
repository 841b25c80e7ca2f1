#include "perfdata/io/file_header.h"

#include "base/file/file.h"

enum { LONGEST_ATTR = 4096, MOST_IDS = 1 << 24 };

bool header_identify(Header *header, Bytes start)
{
    if (start.size < PIPE_HEADER_SIZE)
        return false;
    u64 magic = load_u64(start.data, false);
    header->has_old_magic = memcmp(start.data, OLD_FILE_MAGIC, sizeof magic) == 0;
    if (header->has_old_magic) /* this magic has no byte order, but a header's size is never huge */
        header->swap = load_u64(start.data + 8, false) > G_MAXUINT32;
    else if (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC))
        header->swap = magic != FILE_MAGIC;
    else
        return false;
    header->is_pipe = load_u64(start.data + 8, header->swap) == PIPE_HEADER_SIZE;
    return true;
}

/* Returns NULL unless the whole section is inside the file. */
static GBytes *read_section(const InputFile *file, u64 offset, u64 size)
{
    const u64 file_size = (u64)file->status.st_size;
    return offset > file_size || size > file_size - offset ? NULL
                                                           : file_map_part(file->fd, offset, size);
}

static GBytes *follow_section(const InputFile *file, Cursor *pointer)
{
    u64 offset = cursor_u64(pointer), size = cursor_u64(pointer);
    return pointer->overrun ? NULL : read_section(file, offset, size);
}

static Cursor cursor_in(const Header *header, GBytes *section)
{
    return cursor_over(bytes_view(section), header->swap);
}

bool header_read_events(Header *header, const InputFile *file, GError **error)
{
    const u64 file_size = (u64)file->status.st_size;
    g_autoptr(GBytes) start = read_section(file, 0, FEATURELESS_HEADER_SIZE);
    if (!start)
        return fail(error, ERROR_DAMAGED, "it ends at offset %#" PRIx64 ", inside its header",
                    file_size);
    Cursor fields = cursor_in(header, start);
    cursor_skip(&fields, PIPE_HEADER_SIZE);
    u64 entry_size = cursor_u64(&fields);
    u64 attrs_offset = cursor_u64(&fields), attrs_size = cursor_u64(&fields);
    g_autoptr(GBytes) attrs = read_section(file, attrs_offset, attrs_size);
    header->attrs_end = attrs_offset + attrs_size;
    header->data_offset = cursor_u64(&fields);
    header->data_size = cursor_u64(&fields);

    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > LONGEST_ATTR)
        return fail(error, ERROR_DAMAGED, "its header is damaged at offset %#x", PIPE_HEADER_SIZE);
    if (!attrs || header->data_offset > file_size)
        return fail(error, ERROR_DAMAGED,
                    "it ends at offset %#" PRIx64 ", before its records begin", file_size);
    u64 id_count = 0;
    for (Cursor entries = cursor_in(header, attrs); cursor_left(&entries) >= entry_size;) {
        Attr attr = attr_decode(cursor_split(&entries, entry_size - SECTION_SIZE));
        g_autoptr(GBytes) ids = follow_section(file, &entries);
        if (!ids)
            return fail(error, ERROR_DAMAGED, "its list of events is damaged");
        id_count += g_bytes_get_size(ids) / sizeof(u64);
        if (id_count > MOST_IDS || !header_add_event(header, &attr, cursor_in(header, ids)))
            return fail(error, ERROR_EXHAUSTED, "it has over %d events or %d event ids",
                        MOST_EVENTS, MOST_IDS);
    }
    return true;
}

/* The bitmap is an array of the writer's longs, which matters if they are big-endian and 32 bits
 * wide. */
static void read_feature_bitmap(const Header *header, Cursor fields, u64 bitmap[FEATURE_COUNT / 64])
{
    for (size_t i = 0; i < FEATURE_COUNT / 64; i++)
        bitmap[i] = cursor_u64(&fields);
    bool big_endian = header->swap != HOST_IS_BIG_ENDIAN;
    if (!big_endian || bitmap[0] & BIT(FEATURE_HOSTNAME) ||
        !(bitmap[0] & BIT(32 + FEATURE_HOSTNAME)))
        return;
    for (size_t i = 0; i < FEATURE_COUNT / 64; i++)
        bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

/* If any feature is truncated or damaged, returns false with the offset of the first. */
static bool read_table(Header *header, const InputFile *file, Cursor bitmap_bytes, u64 entry,
                       u64 *damage_offset)
{
    u64 bitmap[FEATURE_COUNT / 64];
    read_feature_bitmap(header, bitmap_bytes, bitmap);
    bool whole = true;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(bitmap[feature / 64] & BIT(feature % 64)))
            continue;
        g_autoptr(GBytes) pointer = read_section(file, entry, SECTION_SIZE);
        Cursor section = cursor_in(header, pointer);
        GBytes *payload = follow_section(file, &section);
        if ((!payload || !header_set_feature(header, feature, payload)) && whole) {
            whole = false;
            *damage_offset = MIN(pointer ? load_u64(bytes_view(pointer).data, header->swap) : entry,
                                 (u64)file->status.st_size);
        }
        entry += SECTION_SIZE;
    }
    return whole;
}

bool header_read_features(Header *header, const InputFile *file, u64 *damage_offset)
{
    g_autoptr(GBytes) start = read_section(file, 0, FILE_HEADER_SIZE);
    Cursor fields = cursor_in(header, start);
    cursor_skip(&fields, sizeof(u64));
    if (cursor_u64(&fields) < FILE_HEADER_SIZE)
        return true;
    cursor_skip(&fields, FEATURELESS_HEADER_SIZE - PIPE_HEADER_SIZE);
    return read_table(header, file, fields, header->data_offset + header->data_size, damage_offset);
}

bool header_read_early_features(Header *header, const InputFile *file)
{
    const u64 size = strlen(EARLY_FEATURES_MAGIC) + FEATURE_COUNT / 8;
    g_autoptr(GBytes) start = read_section(file, header->attrs_end, size);
    Cursor fields = cursor_in(header, start);
    if (!bytes_equal_string(cursor_bytes(&fields, strlen(EARLY_FEATURES_MAGIC)),
                            EARLY_FEATURES_MAGIC))
        return false;
    read_table(header, file, fields, header->attrs_end + size, &(u64){0});
    return true;
}
