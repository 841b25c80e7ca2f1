#include "symbols/dwarf/split_unit.h"

#include "symbols/cache/build_id_cache.h"
#include "symbols/dwarf/die.h"
#include "symbols/search/file_search.h"

enum { LISTS_HEADER_SIZE = 12 };

/* DWARF's DW_SECT_ numbers, which the dwarf.h of elfutils 0.186 lacks. */
enum {
    COLUMN_INFO = 1,
    COLUMN_ABBREV = 3,
    COLUMN_LOCATIONS = 5,
    COLUMN_STR_OFFSETS = 6,
    COLUMN_RNGLISTS = 8
};

/* Check that the file is a package: the path may lead anywhere, and used files go into archives. */
static ElfFile *open_package(const char *path)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    return file && elf_file_section(file, ".debug_cu_index") ? g_steal_pointer(&file) : NULL;
}

ElfFile *split_package_open(BinaryFiles *files, const ElfFile *debug_file)
{
    g_autofree char *path = search_under_symfs(files->options, files->identity->path);
    g_autofree char *beside_binary = g_strconcat(path, ".dwp", NULL);
    g_autofree char *beside_debug_file = g_strconcat(debug_file->path ?: path, ".dwp", NULL);
    ElfFile *package = binary_files_archived_elf(files, NULL, CACHED_PACKAGE);
    package = package ?: open_package(beside_binary) ?: open_package(beside_debug_file);
    return binary_files_use_elf(files, NULL, CACHED_PACKAGE, package);
}

static void fill_image(DwarfImage *image, const ElfFile *file, bool with_locations)
{
    dwarf_image_fill(image, file, DWARF_RANGES, ".dwo", NULL);
    if (with_locations) {
        image->sections[DWARF_LOC] = elf_file_read(file, ".debug_loc.dwo");
        image->sections[DWARF_LOCLISTS] = elf_file_read(file, ".debug_loclists.dwo");
    }
}

static Bytes *package_column(DwarfImage *image, u32 kind, bool is_standard)
{
    switch (kind) {
    case COLUMN_INFO:
        return &image->sections[DWARF_INFO];
    case COLUMN_ABBREV:
        return &image->sections[DWARF_ABBREV];
    case COLUMN_LOCATIONS:
        return &image->sections[is_standard ? DWARF_LOCLISTS : DWARF_LOC];
    case COLUMN_STR_OFFSETS:
        return &image->sections[DWARF_STR_OFFSETS];
    case COLUMN_RNGLISTS: /* GNU's older format has macros under this number */
        return is_standard ? &image->sections[DWARF_RNGLISTS] : NULL;
    default:
        return NULL;
    }
}

/* Narrows the package's sections to one unit's slices, by the index of DWARF 5, section 7.3.5. */
static bool take_from_package(DwarfImage *image, const ElfFile *package, u64 id,
                              bool with_locations)
{
    Cursor index = cursor_over(elf_file_read(package, ".debug_cu_index"), package->swap);
    bool is_standard = cursor_u32(&index) != 2;
    u64 columns = cursor_u32(&index), units = cursor_u32(&index), slots = cursor_u32(&index);
    Bytes ids = cursor_bytes(&index, 8 * slots), rows = cursor_bytes(&index, 4 * slots);
    Cursor kinds = cursor_split(&index, 4 * columns);
    if (index.overrun || columns > COLUMN_RNGLISTS)
        return false;
    Cursor offsets = cursor_split(&index, 4 * columns * units),
           sizes = cursor_split(&index, 4 * columns * units);

    u64 row = 0;
    for (u64 probe = 0; probe < slots && !row; probe++) {
        u64 slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
        if (load_u64(ids.data + 8 * slot, package->swap) == id)
            row = load_u32(rows.data + 4 * slot, package->swap);
    }
    if (!row)
        return false;
    fill_image(image, package, with_locations);
    cursor_skip(&offsets, 4 * columns * (row - 1));
    cursor_skip(&sizes, 4 * columns * (row - 1));
    while (cursor_left(&kinds)) {
        Bytes *section = package_column(image, cursor_u32(&kinds), is_standard);
        u32 offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        if (section)
            *section = bytes_slice(*section, offset, size);
    }
    return true;
}

/* Looks for the .dwo where the compiler wrote it, and then beside the binary. */
static ElfFile *open_own_file(const BinaryFiles *files, Dwarf_Die *skeleton, const BuildId *key)
{
    const NamingOptions *options = files->options;
    const char *name =
        die_string(skeleton, DW_AT_dwo_name) ?: die_string(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return NULL;
    const char *built_in = g_path_is_absolute(name) ? "/" : die_string(skeleton, DW_AT_comp_dir);
    g_autofree char *as_built = g_build_filename(built_in ?: ".", name, NULL);
    g_autofree char *first = search_under_symfs(options, as_built);
    g_autofree char *binary_path = search_under_symfs(options, files->identity->path);
    g_autofree char *folder = g_path_get_dirname(binary_path);
    g_autofree char *base_name = g_path_get_basename(name);
    g_autofree char *second = g_build_filename(folder, base_name, NULL);
    ElfFile *archived = binary_files_archived_elf(files, key, CACHED_UNIT);
    return archived ?: elf_file_open(first) ?: elf_file_open(second);
}

/* The part of a section of the main file that the skeleton assigns to its split unit. */
static Bytes share_of(Bytes section, Dwarf_Die *skeleton, unsigned name, unsigned gnu_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word start = 0;
    dwarf_formudata(dwarf_attr(skeleton, name, &attribute)
                        ?: dwarf_attr(skeleton, gnu_name, &attribute),
                    &start);
    return bytes_slice(section, start, section.size - start);
}

static bool find_root(SplitUnit *unit, u64 id)
{
    for (Dwarf_CU *cu = NULL; dwarf_get_units(unit->image.dwarf, cu, &cu, &unit->version, NULL,
                                              &unit->root, NULL) == 0;) {
        u64 found = 0;
        if (dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) == 0 && found == id)
            return true;
    }
    return false;
}

SplitUnit *split_unit_open(BinaryFiles *files, const DwarfImage *main, Dwarf_Die *skeleton,
                           const ElfFile *package, bool with_locations)
{
    u64 id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    const u64 big_endian_id = GUINT64_TO_BE(id);
    const BuildId key = build_id_from(bytes_of(&big_endian_id, sizeof id));
    SplitUnit *unit = g_new0(SplitUnit, 1);
    DwarfImage *image = &unit->image;
    bool is_packaged = package && take_from_package(image, package, id, with_locations);
    if (!is_packaged && (unit->own_file = open_own_file(files, skeleton, &key)))
        fill_image(image, unit->own_file, with_locations);

    image->sections[DWARF_ADDR] =
        share_of(main->sections[DWARF_ADDR], skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base);
    image->sections[DWARF_RANGES] = share_of(main->sections[DWARF_RANGES], skeleton,
                                             DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
    dwarf_lowpc(skeleton, &unit->base);
    if (image->sections[DWARF_INFO].size && dwarf_image_open(image, unit->own_file ?: package) &&
        find_root(unit, id)) {
        binary_files_use_elf(files, &key, CACHED_UNIT, unit->own_file);
        return unit;
    }
    split_unit_free(unit);
    return NULL;
}

void split_unit_free(SplitUnit *unit)
{
    dwarf_image_clear(&unit->image);
    g_clear_pointer(&unit->own_file, elf_file_free);
    g_free(unit);
}

/* The offset of a DIE's list in its section; on failure 0, where only the header can be. */
static ptrdiff_t list_offset(const SplitUnit *unit, Dwarf_Attribute *list, DwarfSection section)
{
    Dwarf_Word value;
    if (dwarf_formudata(list, &value) != 0 || value > G_MAXUINT32)
        return 0;
    if (dwarf_whatform(list) != DW_FORM_rnglistx && dwarf_whatform(list) != DW_FORM_loclistx)
        return (ptrdiff_t)value;
    bool swap = (elf_getident(unit->image.elf, NULL)[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
    Cursor table = cursor_over(unit->image.sections[section], swap);
    cursor_skip(&table, LISTS_HEADER_SIZE + 4 * value);
    u32 offset = cursor_u32(&table);
    return table.overrun ? 0 : LISTS_HEADER_SIZE + (ptrdiff_t)offset;
}

/* libdw would start a range list from a base of 0, but resumes one from any base it is given. */
ptrdiff_t split_unit_ranges(const SplitUnit *unit, Dwarf_Die *entry, ptrdiff_t next,
                            Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
    Dwarf_Attribute ranges;
    if (!unit || next || !dwarf_attr(entry, DW_AT_ranges, &ranges))
        return dwarf_ranges(entry, next, base, start, end);
    if (unit->version >= 5) {
        *base = unit->base;
        next = list_offset(unit, &ranges, DWARF_RNGLISTS);
        return next ? dwarf_ranges(entry, next, base, start, end) : 0;
    }
    /* A DWARF 4 list can start at offset 0, which cannot be resumed from; so add the base here. */
    next = dwarf_ranges(entry, 0, base, start, end);
    if (next > 0 && !*base) {
        *base = unit->base;
        *start += unit->base;
        *end += unit->base;
    }
    return next;
}

/* As for ranges. GNU's older lists have no base, as their addresses are all from .debug_addr. */
ptrdiff_t split_unit_locations(const SplitUnit *unit, Dwarf_Attribute *location, ptrdiff_t next,
                               Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end,
                               Dwarf_Op **operations, size_t *count)
{
    if (unit && !next && unit->version >= 5 && dwarf_whatform(location) != DW_FORM_exprloc) {
        *base = unit->base;
        if (!(next = list_offset(unit, location, DWARF_LOCLISTS)))
            return 0;
    }
    return dwarf_getlocations(location, next, base, start, end, operations, count);
}
