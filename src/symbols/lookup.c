#include "symbols/lookup.h"

#include "base/text.h"
#include "symbols/contents.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"
#include "symbols/instructions/effect.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel_symbols.h"

static void read_elf_symbols(BinaryContents *contents)
{
    const bool debug_has_table =
        contents->debug && elf_file_section_of_type(contents->debug, SHT_SYMTAB);
    const DerivedKey key = elf_file_derived_key(debug_has_table ? contents->debug : contents->file);
    if ((contents->symbols = symbol_table_find_kept(key)))
        return;
    SymbolTable *table = contents->symbols = symbol_table_new();
    const ElfFile *named = contents->debug;
    if (!named || !elf_symbols_add(table, named, SHT_SYMTAB)) {
        named = contents->file;
        if (!elf_symbols_add(table, named, SHT_SYMTAB)) {
            contents->is_stripped = true;
            elf_symbols_add(table, named, SHT_DYNSYM);
            if ((contents->embedded = elf_file_open_embedded(named)))
                elf_symbols_add(table, contents->embedded, SHT_SYMTAB);
        }
    }
    plt_add_symbols(table, contents->file, named);
    symbol_table_seal(table);
    if (!contents->is_stripped)
        symbol_table_keep(table, key);
    elf_file_release(named);
}

static void name_by_path(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    SymbolTable *table = binary->contents->symbols = symbol_table_new();
    const Bytes name = bytes_of_string(identity->path);
    symbol_table_add(table,
                     &(Symbol){.raw_name = name, .start = identity->start, .size = identity->size});
    symbol_table_seal(table);
}

void lookup_prepare(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const BinaryKind kind = binary->identity.kind;
    if (contents->has_names || !binary->options->detail)
        return;
    contents->has_names = true;
    contents_file(contents);
    contents_debug_file(contents);
    if (kind == BINARY_JIT)
        jit_read_map(binary);
    else if (kind == BINARY_KERNEL_CODE || kind == BINARY_MARK)
        name_by_path(binary);
    else if (kind == BINARY_KERNEL || kind == BINARY_MODULE || kind == BINARY_GUEST_KERNEL)
        kernel_symbols_read(binary);
    if (!contents->symbols && !contents->kallsyms && contents->file)
        read_elf_symbols(contents);
}

/* The Symbol made for a name in Go's table, or the printable form of a path in it. */
typedef struct {
    Symbol symbol;
    const char *path;
} GoName;

static GoName *go_name(BinaryContents *contents, const char *string, u64 function_address)
{
    const u64 key[] = {(uintptr_t)string, function_address};
    if (!contents->go_names)
        contents->go_names = intern_table_new(sizeof(GoName));
    return intern(contents->go_names, key, sizeof key);
}

static bool go_function_at(BinaryContents *contents, u64 address, u64 *offset, GoFunction *function)
{
    const GoTable *table = contents_go_table(contents);
    return table && elf_file_offset_of(contents->file, address, offset) &&
           go_table_function(table, *offset, function);
}

static Symbol *go_symbol_at(BinaryContents *contents, u64 address)
{
    GoFunction function;
    if (!go_function_at(contents, address, &(u64){0}, &function))
        return NULL;
    Symbol *symbol = &go_name(contents, function.name, function.address)->symbol;
    if (!symbol->name)
        *symbol = (Symbol){.name = text_printable(&contents->arena, function.name),
                           .raw_name = bytes_of_string(function.name),
                           .start = function.address,
                           .size = function.size,
                           .line = function.start_line,
                           .rank = RANK_SIZED | RANK_GLOBAL};
    return symbol;
}

static const Symbol *go_inlined_symbol(BinaryContents *contents, const GoScope *scope)
{
    Symbol *symbol = &go_name(contents, scope->name, 0)->symbol;
    if (!symbol->name)
        *symbol = (Symbol){.name = text_printable(&contents->arena, scope->name),
                           .raw_name = bytes_of_string(scope->name),
                           .line = scope->start_line,
                           .is_inlined = true};
    return symbol;
}

static const char *go_path(BinaryContents *contents, const char *file)
{
    const char **path = &go_name(contents, file, 0)->path;
    return *path ?: (*path = text_printable(&contents->arena, file));
}

/* As lookup_scopes, but 0 unless the address is in a Go function. */
static u32 go_scopes_at(BinaryContents *contents, u64 address, SymbolDetail detail,
                        Scope scopes[DEEPEST_INLINING])
{
    GoFunction function;
    u64 offset;
    if (!go_function_at(contents, address, &offset, &function))
        return 0;
    GoScope found[DEEPEST_INLINING];
    const u32 depth = go_scopes(contents->go_table, &function, offset, found,
                                detail & DETAIL_INLINES ? DEEPEST_INLINING : 1);
    for (u32 i = 0; i < depth; i++) {
        scopes[i] =
            (Scope){.symbol = i + 1 < depth ? go_inlined_symbol(contents, &found[i]) : NULL};
        if (detail & DETAIL_LINES && found[i].file) {
            scopes[i].file = go_path(contents, found[i].file);
            scopes[i].line = found[i].line;
        }
    }
    return depth;
}

static Symbol *symbol_covering(const BinaryContents *contents, u64 address)
{
    if (contents->jit_dump) {
        JitFunction *function = jitdump_index_function(contents->jit_dump, address);
        return function ? &function->symbol : NULL;
    }
    if (contents->kallsyms)
        return kallsyms_table_find(contents->kallsyms, address);
    if (contents->jit_map)
        return jit_map_find(contents->jit_map, address);
    return contents->symbols ? symbol_table_find(contents->symbols, address) : NULL;
}

/* Assembly may give a function no size. In a stripped file the next symbol does not bound it, as
 * the functions in between have lost their symbols. Use the FDE or the instructions instead. */
static void bound_by_code(const Binary *binary, Symbol *symbol)
{
    const ElfFile *file = binary->contents->file;
    Bytes code = elf_file_bytes_at(file, symbol->start);
    u64 offset = 0;
    elf_file_offset_of(file, symbol->start, &offset);
    const FileRange fde = contents_function_range(binary->contents, offset);
    code.size = MIN(code.size, symbol->size);
    symbol->size = fde.end ? MIN(symbol->size, fde.end - offset)
                           : effect_function_size(code, file->header.e_machine);
}

static bool needs_bound(const BinaryContents *contents, const Symbol *symbol)
{
    return contents->is_stripped && !contents->embedded && !(symbol->rank & RANK_SIZED);
}

const Symbol *lookup_symbol(const Binary *binary, u64 address)
{
    BinaryContents *contents = binary->contents;
    Symbol *symbol = go_symbol_at(contents, address) ?: symbol_covering(contents, address);
    if (!symbol)
        return NULL;
    if (!symbol->name) {
        symbol_set_name(symbol, &contents->arena,
                        binary_is_demangled(&binary->identity, binary->options));
        if (needs_bound(contents, symbol))
            bound_by_code(binary, symbol);
    }
    return needs_bound(contents, symbol) && address - symbol->start >= symbol->size ? NULL : symbol;
}

u32 lookup_scopes(const Binary *binary, u64 address, bool in_full, Scope scopes[DEEPEST_INLINING])
{
    BinaryContents *contents = binary->contents;
    const SymbolDetail detail = in_full ? DETAIL_INLINES | DETAIL_LINES : binary->options->detail;
    const bool with_jit_inlines = in_full || binary->options->wants_jit_inlines;
    scopes[0] = (Scope){0};
    if (contents->jit_dump && (with_jit_inlines || detail & DETAIL_LINES))
        return jitdump_index_locate(contents->jit_dump, address, with_jit_inlines, scopes);
    const u32 depth = go_scopes_at(contents, address, detail, scopes);
    if (depth)
        return depth;
    /* No unit covers a stub, and finding that out would take reading them all. */
    if (contents->file && plt_has_address(contents->file, address))
        return 1;
    DebugInfo *info = in_full ? contents_all_debug_info(contents) : contents_debug_info(contents);
    return info ? debug_info_locate(info, address, scopes) : 1;
}

typedef struct {
    GPtrArray *symbols;
    bool demangles;
} Demangling;

static void name_symbols(void *context, size_t first, size_t end, Arena *arena)
{
    const Demangling *job = context;
    for (size_t i = first; i < end; i++)
        symbol_set_name(job->symbols->pdata[i], arena, job->demangles);
}

static void demangle_all(const Binary *binary, const GArray *addresses)
{
    enum { SYMBOLS_PER_TASK = 256 };
    BinaryContents *contents = binary->contents;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    g_autoptr(InternTable) listed = intern_table_new(sizeof(bool));
    FOR_EACH(u64, address, addresses) {
        Symbol *symbol = symbol_table_find(contents->symbols, *address);
        bool *is_listed = intern(listed, (const void *)&symbol, sizeof(Symbol *));
        if (symbol && !symbol->name && !*is_listed && !needs_bound(contents, symbol))
            g_ptr_array_add(symbols, symbol);
        *is_listed = true;
    }
    pool_run_with_arenas(
        binary->options->pool, name_symbols,
        &(Demangling){.symbols = symbols,
                      .demangles = binary_is_demangled(&binary->identity, binary->options)},
        symbols->len, SYMBOLS_PER_TASK, &contents->arena);
}

void lookup_ahead(const Binary *binary, const GArray *addresses)
{
    BinaryContents *contents = binary->contents;
    if (!binary->options->pool || !contents->symbols || contents_go_table(contents))
        return;
    demangle_all(binary, addresses);
    if (contents_debug_info(contents))
        debug_info_look_ahead(contents->debug_info, addresses);
}
