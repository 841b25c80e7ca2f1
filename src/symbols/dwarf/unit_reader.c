#include "symbols/dwarf/unit_reader.h"

#include <dwarf.h>

enum { RELEASE_STEP = 4 << 20 };

UnitReader *unit_reader_new(const ElfFile *file, const ElfFile *shared, DwarfSection end,
                            Pool *pool)
{
    UnitReader *reader = g_new0(UnitReader, 1);
    reader->file = file;
    dwarf_image_fill(&reader->main, file, end, "", pool);
    if (!dwarf_image_open(&reader->main, file)) {
        unit_reader_free(reader);
        return NULL;
    }
    if (shared)
        dwarf_image_fill(&reader->shared, shared, end, "", pool);
    if (shared && dwarf_image_open(&reader->shared, shared))
        dwarf_setalt(reader->main.dwarf, reader->shared.dwarf);
    return reader;
}

void unit_reader_free(UnitReader *reader)
{
    dwarf_image_clear(&reader->main);
    dwarf_image_clear(&reader->shared);
    g_free(reader);
}

static bool read_header(const UnitReader *reader, u64 offset, u64 *next, size_t *size)
{
    return dwarf_next_unit(reader->main.dwarf, offset, next, size, NULL, NULL, NULL, NULL, NULL,
                           NULL) == 0;
}

bool unit_reader_next(const UnitReader *reader, u64 offset, u64 *next)
{
    return read_header(reader, offset, next, NULL);
}

static void release(const UnitReader *reader, u64 start, u64 end)
{
    elf_section_release(reader->file, elf_file_section(reader->file, ".debug_info"),
                        bytes_slice(reader->main.sections[DWARF_INFO], start, end - start));
}

/* libdw reads the header of every unit before the one that it is asked for, and the kernel maps the
 * pages around each. So take it there a step at a time. */
static void step_to(UnitReader *reader, u64 offset)
{
    while (reader->known_to < offset &&
           unit_reader_next(reader, reader->known_to, &reader->known_to) &&
           dwarf_get_units(reader->main.dwarf, reader->last, &reader->last, NULL, NULL, NULL,
                           NULL) == 0) {
        if (reader->known_to - reader->released_to < RELEASE_STEP)
            continue;
        release(reader, reader->released_to, reader->known_to);
        reader->released_to = reader->known_to;
    }
}

bool unit_reader_root(UnitReader *reader, u64 offset, Dwarf_Die *root, bool *is_skeleton)
{
    u64 next;
    size_t header_size;
    u8 type;
    step_to(reader, offset);
    if (!read_header(reader, offset, &next, &header_size) ||
        !dwarf_offdie(reader->main.dwarf, offset + header_size, root) ||
        dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0)
        return false;
    *is_skeleton = type == DW_UT_skeleton || dwarf_hasattr(root, DW_AT_GNU_dwo_name);
    return type == DW_UT_compile || *is_skeleton;
}

void unit_reader_release(const UnitReader *reader, u64 offset)
{
    u64 next;
    if (unit_reader_next(reader, offset, &next))
        release(reader, offset, next);
}
