#include "symbols/contents.h"

#include "symbols/search/file_search.h"

#define ALL_DETAIL (DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES)

BinaryContents *contents_new(const BinaryIdentity *identity, const NamingOptions *options)
{
    BinaryContents *contents = g_new(BinaryContents, 1);
    *contents = (BinaryContents){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .files = {.identity = identity, .options = options, .used = ARRAY_OF(CachedFile)}};
    return contents;
}

void contents_free(BinaryContents *contents)
{
    g_clear_pointer(&contents->locations, intern_table_free);
    g_clear_pointer(&contents->globals, variable_index_free);
    if (contents->access_finder)
        contents->free_access_finder(contents->access_finder);
    g_clear_pointer(&contents->debug_info, debug_info_free);
    g_clear_pointer(&contents->all_debug_info, debug_info_free);
    g_clear_pointer(&contents->definitions, intern_table_free);
    g_clear_pointer(&contents->go_names, intern_table_free);
    g_free(contents->go_table);
    g_clear_pointer(&contents->fdes, fde_table_free);
    g_clear_pointer(&contents->arm_code, g_array_unref);
    g_clear_pointer(&contents->jit_map, jit_map_free);
    g_clear_pointer(&contents->jit_dump, jitdump_index_free);
    binary_files_clear(&contents->files);
    g_clear_pointer(&contents->symbols, symbol_table_free);
    g_clear_pointer(&contents->kallsyms, kallsyms_table_free);
    g_clear_pointer(&contents->embedded, elf_file_free);
    g_clear_pointer(&contents->debug, elf_file_free);
    g_clear_pointer(&contents->file, elf_file_free);
    arena_clear(&contents->arena);
    g_bytes_unref(contents->live_content);
    g_free(contents);
}

static ElfFile *with_cache(const BinaryContents *contents, ElfFile *file)
{
    if (file)
        file->cache = contents->files.options->derived_cache;
    return file;
}

const ElfFile *contents_file(BinaryContents *contents)
{
    if (!contents->is_open) {
        contents->is_open = true;
        contents->file = with_cache(contents, search_binary(&contents->files));
    }
    return contents->file;
}

const ElfFile *contents_debug_file(BinaryContents *contents)
{
    if (contents->file && !contents->has_sought_debug) {
        contents->has_sought_debug = true;
        contents->debug = with_cache(contents, search_debug_file(&contents->files, contents->file));
    }
    return contents->debug;
}

const GoTable *contents_go_table(BinaryContents *contents)
{
    if (contents->file && !contents->has_sought_go_table) {
        contents->has_sought_go_table = true;
        contents->go_table = go_table_open(contents->file);
    }
    return contents->go_table;
}

const GArray *contents_arm_code(BinaryContents *contents)
{
    if (contents->file && !contents->arm_code) {
        const bool has_own = elf_file_section_of_type(contents->file, SHT_SYMTAB);
        contents->arm_code =
            arm_code_list((has_own ? NULL : contents_debug_file(contents)) ?: contents->file);
    }
    return contents->arm_code;
}

const ElfFile *contents_dwarf_file(const BinaryContents *contents)
{
    /* A module's DWARF would need its relocations applied. */
    if (!contents->file || contents->kallsyms || contents->files.identity->kind == BINARY_MODULE)
        return NULL;
    return contents->debug ?: contents->file;
}

static DebugInfo *open_debug_info(BinaryContents *contents, SymbolDetail detail)
{
    const ElfFile *file = contents_dwarf_file(contents);
    return file ? debug_info_open(file, &contents->files, detail) : NULL;
}

DebugInfo *contents_debug_info(BinaryContents *contents)
{
    const SymbolDetail detail = contents->files.options->detail;
    if (!contents->has_sought_dwarf && contents->file && detail & (DETAIL_INLINES | DETAIL_LINES)) {
        contents->has_sought_dwarf = true;
        contents->debug_info = open_debug_info(contents, detail);
    }
    return contents->debug_info;
}

/* Line tables are slow to read, so a view that may never show lines starts without them. */
DebugInfo *contents_all_debug_info(BinaryContents *contents)
{
    if (contents->files.options->detail == ALL_DETAIL)
        return contents_debug_info(contents);
    if (!contents->all_debug_info)
        contents->all_debug_info = open_debug_info(contents, ALL_DETAIL);
    return contents->all_debug_info;
}

FileRange contents_function_range(BinaryContents *contents, u64 offset)
{
    if (!binary_kind_is_file(contents->files.identity->kind) || !contents->file)
        return (FileRange){0};
    GoFunction go;
    if (contents_go_table(contents) && go_table_function(contents->go_table, offset, &go))
        return (FileRange){.start = go.start, .end = go.start + go.size};
    contents->fdes = contents->fdes ?: fde_table_new(contents->file, ".eh_frame");
    Fde fde;
    u64 address;
    if (!elf_file_address_of(contents->file, offset, &address) ||
        !fde_table_find(contents->fdes, address, &fde))
        return (FileRange){0};
    const u64 start = offset - (address - fde.start);
    return (FileRange){.start = start, .end = start + fde.size};
}

void contents_release_pages(const BinaryContents *contents)
{
    if (contents->file)
        elf_file_release(contents->file);
    if (contents->debug)
        elf_file_release(contents->debug);
}
