#include "symbols/dwarf/debug_info.h"

#include "base/intern.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/dwarf/declaration.h"
#include "symbols/dwarf/line_table_digest.h"
#include "symbols/dwarf/unit_index.h"
#include "symbols/search/file_search.h"

#include <stdatomic.h>

/* Another reader pays only where there is much to read, as it must step through the units again. */
enum { BYTES_PER_READER = 8 << 20 };

struct DebugInfo {
    const ElfFile *file;
    BinaryFiles *files;
    SymbolDetail detail;
    ElfFile *shared_file;
    GPtrArray *readers; /* UnitReader; there is always a first */
    UnitIndex *index;
    InternTable *units; /* DebugUnit, by offset */
    GPtrArray *all_units;

    pthread_mutex_t lock; /* guards `files` and all below, while workers look ahead */
    bool has_sought_package;
    ElfFile *package;
    InternTable *functions; /* the Symbols of inlined functions */
    InternTable *paths;     /* from libdw's name to the full path */
    Arena arena;
};

static DwarfSection sections_for(SymbolDetail detail)
{
    return detail & DETAIL_VARIABLES ? DWARF_FRAME : detail & DETAIL_LINES ? DWARF_LOC : DWARF_LINE;
}

void debug_info_inflate(const ElfFile *file, const NamingOptions *options)
{
    dwarf_image_fill(&(DwarfImage){0}, file, sections_for(options->detail), "", options->pool);
}

static bool add_reader(DebugInfo *info)
{
    UnitReader *reader = unit_reader_new(info->file, info->shared_file, sections_for(info->detail),
                                         info->files->options->pool);
    if (reader)
        g_ptr_array_add(info->readers, reader);
    return reader;
}

DebugInfo *debug_info_open(const ElfFile *file, BinaryFiles *files, SymbolDetail detail)
{
    if (!elf_file_section(file, ".debug_info"))
        return NULL;
    DebugInfo *info = g_new(DebugInfo, 1);
    *info = (DebugInfo){
        .file = file,
        .files = files,
        .detail = detail,
        .shared_file = search_shared_dwarf(files, file),
        .readers = POINTERS_FREED_BY(unit_reader_free),
        .units = intern_table_new(sizeof(DebugUnit)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .functions = intern_table_new(sizeof(Symbol)),
        .paths = intern_table_new(sizeof(char *)),
    };
    if (info->shared_file)
        info->shared_file->cache = file->cache;
    if (!add_reader(info)) {
        debug_info_free(info);
        return NULL;
    }
    info->index = unit_index_new(info->readers->pdata[0]);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    FOR_EACH_POINTER(DebugUnit, unit, intern_values(info->units)) {
        inline_index_clear(&unit->inlines);
        function_index_clear(&unit->functions);
        g_clear_pointer(&unit->body, split_unit_free);
    }
    intern_table_free(info->units);
    g_clear_pointer(&info->all_units, g_ptr_array_unref);
    g_clear_pointer(&info->index, unit_index_free);
    intern_table_free(info->functions);
    intern_table_free(info->paths);
    g_ptr_array_unref(info->readers);
    g_clear_pointer(&info->shared_file, elf_file_free);
    g_clear_pointer(&info->package, elf_file_free);
    arena_clear(&info->arena);
    g_free(info);
}

static DebugUnit *unit_at_offset(DebugInfo *info, u64 offset)
{
    DebugUnit *unit = intern(info->units, &offset, sizeof offset);
    unit->offset = offset;
    return unit;
}

/* A unit stays with the reader that first opens it. NULL if it cannot be read. */
static DebugUnit *open_unit(DebugUnit *unit, UnitReader *reader)
{
    if (!unit->reader) {
        unit->reader = reader;
        unit->is_readable = unit_reader_root(reader, unit->offset, &unit->root, &unit->is_skeleton);
    }
    return unit->is_readable ? unit : NULL;
}

GPtrArray *debug_info_units(DebugInfo *info)
{
    if (info->all_units)
        return info->all_units;
    info->all_units = g_ptr_array_new();
    UnitReader *reader = info->readers->pdata[0];
    for (u64 offset = 0, next; unit_reader_next(reader, offset, &next); offset = next) {
        DebugUnit *unit = open_unit(unit_at_offset(info, offset), reader);
        if (unit)
            g_ptr_array_add(info->all_units, unit);
    }
    return info->all_units;
}

DebugUnit *debug_info_unit_at(DebugInfo *info, u64 address)
{
    u64 offset;
    return unit_index_find(info->index, address, &offset)
               ? open_unit(unit_at_offset(info, offset), info->readers->pdata[0])
               : NULL;
}

const char *debug_info_path(DebugInfo *info, DebugUnit *unit, const char *name)
{
    if (!name)
        return NULL;
    LOCK_SCOPE(&info->lock);
    const char **path = intern(info->paths, (const void *)&name, sizeof name);
    if (!*path) {
        const char *folder = die_string(&unit->root, DW_AT_comp_dir);
        g_autofree char *joined =
            folder && name[0] != '/' && (folder[0] == '/' || !g_str_has_prefix(name, folder))
                ? g_build_filename(folder, name, NULL)
                : NULL;
        *path = text_printable(&info->arena, joined ?: name);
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

/* If there is no such function yet, a copy of `added` becomes it, unless that is NULL. */
static const Symbol *find_function(DebugInfo *info, const GString *key, const Symbol *added)
{
    LOCK_SCOPE(&info->lock);
    Symbol *symbol = intern(info->functions, key->str, key->len);
    if (!symbol->name && added) {
        *symbol = *added;
        symbol->name = arena_strdup(&info->arena, added->name);
    }
    return symbol->name ? symbol : NULL;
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
    const Symbol *known = find_function(info, key, NULL);
    if (known)
        return known;
    /* Demangling is most of the cost, so do it without the lock. */
    g_auto(Arena) scratch = {0};
    Symbol symbol = {.raw_name = bytes_of_string(name),
                     .line = line,
                     .is_inlined = true,
                     .column = column <= UINT8_MAX ? (u8)column : 0};
    symbol_set_name(&symbol, &scratch,
                    binary_is_demangled(info->files->identity, info->files->options));
    return find_function(info, key, &symbol);
}

static void open_body(DebugInfo *info, DebugUnit *unit)
{
    if (!unit->is_skeleton || unit->has_sought_body)
        return;
    unit->has_sought_body = true;
    LOCK_SCOPE(&info->lock);
    if (!info->has_sought_package)
        info->package = split_package_open(info->files, info->file);
    info->has_sought_package = true;
    unit->body = split_unit_open(info->files, &unit->reader->main, &unit->root, info->package,
                                 info->detail & DETAIL_VARIABLES);
    if (!unit->body)
        binary_files_warn(
            info->files,
            "inlined calls are missing, as no .dwo or .dwp file of this build was found");
}

Dwarf_Die *debug_info_body(DebugInfo *info, DebugUnit *unit)
{
    open_body(info, unit);
    return debug_unit_body(unit);
}

const InlineIndex *debug_info_inlines(DebugInfo *info, DebugUnit *unit)
{
    open_body(info, unit);
    if (!unit->inlines.calls)
        unit->inlines = inline_index_build(debug_unit_body(unit), unit->body);
    return &unit->inlines;
}

static IndexedFunction *function_at(DebugInfo *info, DebugUnit *unit, u64 address)
{
    open_body(info, unit);
    const DwarfImage *image = unit->body ? &unit->body->image : &unit->reader->main;
    return function_index_find(&unit->functions, image, debug_unit_body(unit), unit->body, address);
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
    IndexedFunction *function = unit ? function_at(info, unit, address) : NULL;
    if (!function || !inlined)
        return function ? &function->entry : NULL;
    const InlineIndex *index = &function->inlines;
    InlinedCall *call = inline_index_find(index, address);
    while (call && call->symbol != inlined)
        call = inline_index_caller(index, call);
    return call ? &call->entry : NULL;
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
        Cursor table = cursor_over(unit->reader->main.sections[DWARF_LINE], info->file->swap);
        cursor_skip(&table, die_number(&unit->root, DW_AT_stmt_list));
        return line_table_digest(table, i);
    }
    return (Bytes){0};
}

static u32 locate_in(DebugInfo *info, DebugUnit *unit, u64 address, Scope scopes[DEEPEST_INLINING])
{
    const bool wants_lines = info->detail & DETAIL_LINES;
    scopes[0] = unit && wants_lines ? line_at(info, unit, address) : (Scope){0};
    const IndexedFunction *function =
        unit && info->detail & DETAIL_INLINES ? function_at(info, unit, address) : NULL;
    if (!function)
        return 1;

    const InlineIndex *index = &function->inlines;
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

u32 debug_info_locate(DebugInfo *info, u64 address, Scope scopes[DEEPEST_INLINING])
{
    return locate_in(info, debug_info_unit_at(info, address), address, scopes);
}

typedef struct {
    u64 offset; /* of its unit */
    u64 address;
    DebugUnit *unit;
    bool is_first; /* in its unit */
} WantedAddress;

typedef struct {
    DebugInfo *info;
    GArray *wanted; /* by unit */
    atomic_size_t taken;
} LookAhead;

static void look_ahead_in_units(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    LookAhead *job = context;
    UnitReader *reader = job->info->readers->pdata[index];
    const WantedAddress *all = (const WantedAddress *)job->wanted->data;
    const size_t count = job->wanted->len;
    Scope scopes[DEEPEST_INLINING];
    for (size_t first; (first = job->taken++) < count;) {
        DebugUnit *unit = all[first].is_first ? open_unit(all[first].unit, reader) : NULL;
        if (!unit)
            continue;
        for (size_t i = first; i < count && all[i].unit == unit; i++)
            locate_in(job->info, unit, all[i].address, scopes);
        unit_reader_release(reader, unit->offset);
    }
}

void debug_info_look_ahead(DebugInfo *info, const GArray *addresses)
{
    Pool *pool = info->files->options->pool;
    const UnitReader *first = info->readers->pdata[0];
    if (first->main.sections[DWARF_INFO].size < BYTES_PER_READER)
        return;
    g_autoptr(GArray) wanted = ARRAY_OF(WantedAddress);
    u64 offset;
    FOR_EACH(u64, address, addresses)
        if (unit_index_find(info->index, *address, &offset) &&
            !unit_at_offset(info, offset)->reader)
            ARRAY_ADD(WantedAddress, wanted, .offset = offset, .address = *address,
                      .unit = unit_at_offset(info, offset));
    ARRAY_SORT_BY(WantedAddress, offset, wanted);
    size_t units = 0;
    FOR_EACH(WantedAddress, each, wanted)
        units += each->is_first = !units || each[-1].unit != each->unit;
    const size_t readers = MIN(1 + first->main.sections[DWARF_INFO].size / BYTES_PER_READER,
                               MIN(units, pool_size(pool)));
    while (info->readers->len < readers && add_reader(info))
        continue;
    pool_run(pool, look_ahead_in_units, &(LookAhead){.info = info, .wanted = wanted},
             info->readers->len);
}
