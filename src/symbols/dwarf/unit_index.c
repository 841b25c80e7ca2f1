#include "symbols/dwarf/unit_index.h"

#include "symbols/dwarf/inline_index.h"

enum { LEAST_KEPT = 1000 }; /* units */

#define KEPT_NAME ".units"

/* The items of `ranges` are indexes into `offsets`, which are u64. */
typedef struct {
    RangeIndex *ranges;
    GArray *offsets;
} UnitRanges;

struct UnitIndex {
    UnitReader *reader;
    UnitRanges listed, own;
    bool has_read_units;
    GBytes *kept;
    DerivedItem own_bytes; /* of `own`, or from `kept` */
};

static UnitRanges unit_ranges_new(void)
{
    return (UnitRanges){.ranges = range_index_new(), .offsets = ARRAY_OF(u64)};
}

static DerivedItem bytes_of_ranges(UnitRanges units)
{
    return (DerivedItem){
        .parts = {range_index_bytes(units.ranges),
                  bytes_of(units.offsets->data, units.offsets->len * sizeof(u64))}};
}

/* One unit's set of ranges, after its length. */
static void read_set(UnitRanges listed, Cursor set, size_t offset_size)
{
    const u16 version = cursor_u16(&set);
    const u64 offset = cursor_unsigned(&set, offset_size);
    const size_t word = cursor_u8(&set), segment_size = cursor_u8(&set);
    if (version != 2 || segment_size || (word != sizeof(u32) && word != sizeof(u64)))
        return;
    const size_t header_size = offset_size == sizeof(u32) ? 12 : 24;
    cursor_skip(&set, -header_size % (2 * word));
    while (cursor_left(&set) >= 2 * word) {
        const u64 start = cursor_unsigned(&set, word), size = cursor_unsigned(&set, word);
        if (start > 1) /* linkers move discarded code to 0 or 1 */
            range_index_add(listed.ranges, start, start + size, listed.offsets->len);
    }
    g_array_append_val(listed.offsets, offset);
}

UnitIndex *unit_index_new(UnitReader *reader)
{
    UnitIndex *index = g_new(UnitIndex, 1);
    *index = (UnitIndex){.reader = reader, .listed = unit_ranges_new(), .own = unit_ranges_new()};
    Cursor in = cursor_over(elf_file_read(reader->file, ".debug_aranges"), reader->file->swap);
    while (cursor_left(&in)) {
        const u32 length = cursor_u32(&in);
        const bool is_wide = length == UINT32_MAX;
        read_set(index->listed, cursor_split(&in, is_wide ? cursor_u64(&in) : length),
                 is_wide ? sizeof(u64) : sizeof(u32));
    }
    range_index_seal(index->listed.ranges);
    return index;
}

void unit_index_free(UnitIndex *index)
{
    g_array_unref(index->listed.ranges);
    g_array_unref(index->listed.offsets);
    g_array_unref(index->own.ranges);
    g_array_unref(index->own.offsets);
    g_bytes_unref(index->kept);
    g_free(index);
}

static void read_units(UnitIndex *index)
{
    const DerivedKey key = elf_file_derived_key(index->reader->file);
    index->has_read_units = true;
    if ((index->kept = derived_cache_find(key, KEPT_NAME, &index->own_bytes)))
        return;
    const UnitRanges own = index->own;
    Dwarf_Die root;
    for (u64 offset = 0, next; unit_reader_next(index->reader, offset, &next); offset = next) {
        if (!unit_reader_root(index->reader, offset, &root, &(bool){0}))
            continue;
        add_entry_ranges(own.ranges, &root, NULL, own.offsets->len);
        g_array_append_val(own.offsets, offset);
    }
    range_index_seal(own.ranges);
    index->own_bytes = bytes_of_ranges(own);
    if (own.offsets->len >= LEAST_KEPT)
        derived_cache_add(key, KEPT_NAME, &index->own_bytes);
}

static bool find_in(DerivedItem units, u64 address, u64 *unit_offset)
{
    const u32 number = range_index_find_in(units.parts[0], address);
    if (number >= units.parts[1].size / sizeof(u64))
        return false;
    *unit_offset = ((const u64 *)units.parts[1].data)[number];
    return true;
}

bool unit_index_find(UnitIndex *index, u64 address, u64 *unit_offset)
{
    if (find_in(bytes_of_ranges(index->listed), address, unit_offset))
        return true;
    if (!index->has_read_units)
        read_units(index);
    return find_in(index->own_bytes, address, unit_offset);
}
