#include "symbols/dwarf/debug_info.h"

#include "base/intern.h"
#include "base/text.h"
#include "symbols/dwarf/declaration.h"
#include "symbols/search/file_search.h"

enum { SOURCE_DIGEST_SIZE = 16 };

struct DebugInfo {
    BinaryFiles *files;
    SymbolDetail detail;
    Arena *arena;
    DwarfImage main, shared;
    bool swap;
    ElfFile *shared_file, *package;
    GArray *units;
    RangeIndex *unit_ranges;
    InternTable *functions; /* the Symbols of inlined functions */
    InternTable *paths;     /* from libdw's name to the full path */
};

static bool open_image(const DebugInfo *info, DwarfImage *image, const ElfFile *file)
{
    dwarf_image_fill(image, file,
                     info->detail & DETAIL_VARIABLES ? DWARF_FRAME
                     : info->detail & DETAIL_LINES   ? DWARF_LOC
                                                     : DWARF_LINE,
                     "");
    return dwarf_image_open(image, file);
}

/* Uses the units' own ranges, since clang writes no .debug_aranges. True if any is a skeleton. */
static bool index_units(DebugInfo *info)
{
    bool has_skeletons = false;
    DebugUnit unit = {0};
    u8 type;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(info->main.dwarf, cu, &cu, NULL, &type, &unit.root, NULL) == 0;) {
        unit.is_skeleton = type == DW_UT_skeleton || dwarf_hasattr(&unit.root, DW_AT_GNU_dwo_name);
        if (type != DW_UT_compile && !unit.is_skeleton)
            continue;
        has_skeletons |= unit.is_skeleton;
        add_entry_ranges(info->unit_ranges, &unit.root, NULL, info->units->len);
        g_array_append_val(info->units, unit);
    }
    range_index_seal(info->unit_ranges);
    return has_skeletons;
}

DebugInfo *debug_info_open(const ElfFile *file, BinaryFiles *files, SymbolDetail detail,
                           Arena *arena)
{
    if (!elf_file_section(file, ".debug_info"))
        return NULL;
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .files = files,
        .detail = detail,
        .swap = file->swap,
        .arena = arena,
        .units = ARRAY_OF(DebugUnit),
        .unit_ranges = range_index_new(),
        .functions = intern_table_new(sizeof(Symbol)),
        .paths = intern_table_new(sizeof(char *)),
    };
    if (!open_image(info, &info->main, file)) {
        debug_info_free(info);
        return NULL;
    }
    info->shared_file = search_shared_dwarf(files, file);
    if (info->shared_file && open_image(info, &info->shared, info->shared_file))
        dwarf_setalt(info->main.dwarf, info->shared.dwarf);
    if (index_units(info))
        info->package = split_package_open(files, file);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    FOR_EACH(DebugUnit, unit, info->units) {
        inline_index_clear(&unit->inlines);
        g_clear_pointer(&unit->body, split_unit_free);
    }
    g_array_unref(info->units);
    g_array_unref(info->unit_ranges);
    intern_table_free(info->functions);
    intern_table_free(info->paths);
    dwarf_image_clear(&info->main);
    dwarf_image_clear(&info->shared);
    g_clear_pointer(&info->shared_file, elf_file_free);
    g_clear_pointer(&info->package, elf_file_free);
    g_free(info);
}

GArray *debug_info_units(DebugInfo *info)
{
    return info->units;
}

DebugUnit *debug_info_unit_at(DebugInfo *info, u64 address)
{
    const u32 number = range_index_find(info->unit_ranges, address);
    return number == RANGE_NONE ? NULL : &g_array_index(info->units, DebugUnit, number);
}

const char *debug_info_path(DebugInfo *info, DebugUnit *unit, const char *name)
{
    if (!name)
        return NULL;
    const char **path = intern(info->paths, (const void *)&name, sizeof name);
    if (!*path) {
        const char *folder = die_string(&unit->root, DW_AT_comp_dir);
        g_autofree char *joined =
            folder && name[0] != '/' && (folder[0] == '/' || !g_str_has_prefix(name, folder))
                ? g_build_filename(folder, name, NULL)
                : NULL;
        *path = text_printable(info->arena, joined ?: name);
    }
    return *path;
}

static Scope line_at(DebugInfo *info, DebugUnit *unit, u64 address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->root, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (Scope){0};
    return (Scope){.file = debug_info_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                   .line = (u32)line};
}

static Scope call_site(DebugInfo *info, DebugUnit *unit, InlinedCall *call)
{
    Dwarf_Files *files;
    if (!dwarf_hasattr(&call->entry, DW_AT_call_file) ||
        dwarf_getsrcfiles(&unit->root, &files, NULL) != 0)
        return (Scope){0};
    const char *name = dwarf_filesrc(files, die_number(&call->entry, DW_AT_call_file), NULL, NULL);
    return (Scope){.file = debug_info_path(info, unit, name),
                   .line = die_number(&call->entry, DW_AT_call_line)};
}

/* All inlined copies of a function share one Symbol. The line and column distinguish functions of
 * the same name, such as lambdas. */
const Symbol *debug_info_function(DebugInfo *info, Dwarf_Die *entry)
{
    const char *linked =
        die_string(entry, DW_AT_linkage_name) ?: die_string(entry, DW_AT_MIPS_linkage_name);
    const char *name = linked ?: die_string(entry, DW_AT_name);
    if (!name)
        return NULL;
    Dwarf_Die site = declaration_site(entry);
    const u32 line = die_number(&site, DW_AT_decl_line),
              column = linked ? 0 : die_number(&site, DW_AT_decl_column);
    g_autoptr(GString) key = g_string_new(name);
    text_bytes(key, &line, sizeof line);
    text_bytes(key, &column, sizeof column);
    Symbol *symbol = intern(info->functions, key->str, key->len);
    if (!symbol->name) {
        *symbol = (Symbol){.raw_name = bytes_of_string(name),
                           .line = line,
                           .is_inlined = true,
                           .column = column <= UINT8_MAX ? (u8)column : 0};
        symbol_set_name(symbol, info->arena, info->files->options->demangle);
    }
    return symbol;
}

const InlineIndex *debug_info_inlines(DebugInfo *info, DebugUnit *unit)
{
    if (!unit->inlines.calls) {
        if (unit->is_skeleton)
            unit->body = split_unit_open(info->files, &info->main, &unit->root, info->package);
        if (unit->is_skeleton && !unit->body)
            binary_files_warn(
                info->files,
                "inlined calls are missing, as no .dwo or .dwp file of this build was found");
        unit->inlines = inline_index_build(debug_unit_body(unit), unit->body);
    }
    return &unit->inlines;
}

bool debug_unit_scope_covers(const DebugUnit *unit, Dwarf_Die *scope, u64 address)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(unit->body, scope, next, &base, &start, &end)) > 0;)
        if (address >= start && address < end)
            return true;
    return false;
}

Dwarf_Die *debug_info_subprogram_at(DebugInfo *info, DebugUnit *unit, u64 address)
{
    FOR_EACH(Dwarf_Die, function, debug_info_inlines(info, unit)->functions)
        if (debug_unit_scope_covers(unit, function, address))
            return function;
    return NULL;
}

Dwarf_Die *debug_info_entry_at(DebugInfo *info, u64 address, const Symbol *inlined)
{
    DebugUnit *unit = debug_info_unit_at(info, address);
    if (!unit || !inlined)
        return unit ? debug_info_subprogram_at(info, unit, address) : NULL;
    const InlineIndex *index = debug_info_inlines(info, unit);
    InlinedCall *call = inline_index_find(index, address);
    while (call && call->symbol != inlined)
        call = inline_index_caller(index, call);
    return call ? &call->entry : NULL;
}

static Bytes read_table_field(Cursor *in, u64 form, size_t offset_size)
{
    switch (form) {
    case DW_FORM_data16:
        return cursor_bytes(in, SOURCE_DIGEST_SIZE);
    case DW_FORM_string:
        cursor_string(in);
        break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        cursor_skip(in, offset_size);
        break;
    case DW_FORM_udata:
        cursor_leb128(in);
        break;
    case DW_FORM_data1:
    case DW_FORM_data2:
        cursor_skip(in, form == DW_FORM_data1 ? sizeof(u8) : sizeof(u16));
        break;
    default:
        cursor_fail(in);
    }
    return (Bytes){0};
}

/* A directory table or file table starts with the format of its entries. */
static Bytes read_table_list(Cursor *in, size_t offset_size, u64 wanted)
{
    const u8 fields = cursor_u8(in);
    const Cursor formats = *in;
    for (u32 i = 0; i < 2U * fields; i++)
        cursor_leb128(in);
    const u64 count = cursor_leb128(in);
    for (u64 number = 0; fields && number < count && !in->overrun; number++) {
        Cursor format = formats;
        for (u32 i = 0; i < fields; i++) {
            const u64 content = cursor_leb128(&format);
            const Bytes value = read_table_field(in, cursor_leb128(&format), offset_size);
            if (number == wanted && content == DW_LNCT_MD5 && !in->overrun)
                return value;
        }
    }
    return (Bytes){0};
}

/* The MD5 sum of a file in a DWARF 5 line table, which libdw skips; or no bytes. */
static Bytes line_table_digest(Cursor table, u64 file)
{
    enum { SIZES_OF_ADDRESSES = 2, PARAMETERS_BEFORE_OPCODE_BASE = 5 };
    const size_t offset_size = cursor_u32(&table) == UINT32_MAX ? sizeof(u64) : sizeof(u32);
    cursor_skip(&table, offset_size == sizeof(u64) ? sizeof(u64) : 0);
    if (cursor_u16(&table) != 5)
        return (Bytes){0};
    cursor_skip(&table, SIZES_OF_ADDRESSES);
    Cursor header = cursor_split(&table, cursor_unsigned(&table, offset_size));
    cursor_skip(&header, PARAMETERS_BEFORE_OPCODE_BASE);
    const u8 opcode_base = cursor_u8(&header);
    cursor_skip(&header, opcode_base ? opcode_base - 1U : 0);
    read_table_list(&header, offset_size, UINT64_MAX);
    return read_table_list(&header, offset_size, file);
}

Bytes debug_info_digest(DebugInfo *info, u64 address, const char *path)
{
    DebugUnit *unit = debug_info_unit_at(info, address);
    Dwarf_Files *files;
    size_t count;
    if (!unit || dwarf_getsrcfiles(&unit->root, &files, &count) != 0)
        return (Bytes){0};
    for (size_t i = 0; i < count; i++) {
        if (g_strcmp0(debug_info_path(info, unit, dwarf_filesrc(files, i, NULL, NULL)), path) != 0)
            continue;
        Cursor table = cursor_over(info->main.sections[DWARF_LINE], info->swap);
        cursor_skip(&table, die_number(&unit->root, DW_AT_stmt_list));
        return line_table_digest(table, i);
    }
    return (Bytes){0};
}

u32 debug_info_locate(DebugInfo *info, u64 address, Scope scopes[DEEPEST_INLINING])
{
    const bool wants_lines = info->detail & DETAIL_LINES;
    DebugUnit *unit = debug_info_unit_at(info, address);
    scopes[0] = unit && wants_lines ? line_at(info, unit, address) : (Scope){0};
    if (!unit || !(info->detail & DETAIL_INLINES))
        return 1;

    const InlineIndex *index = debug_info_inlines(info, unit);
    u32 depth = 1;
    for (InlinedCall *call = inline_index_find(index, address); call && depth < DEEPEST_INLINING;
         call = inline_index_caller(index, call)) {
        if (!call->symbol)
            call->symbol = debug_info_function(info, &call->entry);
        if (!call->symbol)
            continue;
        scopes[depth - 1].symbol = call->symbol;
        scopes[depth++] = wants_lines ? call_site(info, unit, call) : (Scope){0};
    }
    return depth;
}
