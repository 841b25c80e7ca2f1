#include "symbols/binary.h"

#include "base/text.h"
#include "symbols/contents.h"
#include "symbols/elf/eh_frame.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt.h"
#include "symbols/file_search.h"
#include "symbols/go/go_symbols.h"
#include "symbols/instructions/call_instruction.h"
#include "symbols/instructions/effect.h"
#include "symbols/jit/jit.h"
#include "symbols/kernel/kernel_symbols.h"

#define ALL_DETAIL (DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES)

/* "/lib/modules/6.1/snd-hda.ko.xz" is "[snd_hda]". */
static char *module_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *extension = g_strrstr(name, ".ko");
    if (name[0] == '[' || !extension)
        return g_steal_pointer(&name);
    *extension = '\0';
    return g_strdup_printf("[%s]", g_strdelimit(name, "-", '_'));
}

static char *short_name(const BinaryIdentity *identity)
{
    if (identity->kind == BINARY_MODULE)
        return module_name(identity->path);
    if (identity->kind == BINARY_JIT) {
        const char *pid = strchr(identity->path, '-') + 1;
        return g_strdup_printf("[JIT] tid %.*s", (int)strcspn(pid, "."), pid);
    }
    return g_path_get_basename(identity->path);
}

BuildId binary_identity_key(const BinaryIdentity *identity)
{
    g_autofree char *text =
        g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s%s", identity->device,
                        identity->inode, identity->generation, identity->pid, identity->path,
                        build_id_text(&identity->build_id).hex);
    return build_id_stand_in(bytes_of_string(text));
}

char *binary_stand_in_path(const BinaryIdentity *identity)
{
    const BuildId key = binary_identity_key(identity);
    return g_strconcat(STAND_IN_PREFIX, build_id_text(&key).hex, "]", NULL);
}

Binary *binary_new(const BinaryIdentity *identity, u32 index, const NamingOptions *options)
{
    BinaryContents *contents = g_new(BinaryContents, 1);
    *contents = (BinaryContents){
        .options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .sources = ARRAY_OF(CachedFile)};
    Arena *arena = &contents->arena;
    g_autofree char *name = short_name(identity);

    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){*identity, index, text_printable(arena, identity->path),
                       text_printable(arena, name), contents};
    binary->identity.path = arena_string(arena, identity->path, strlen(identity->path));
    if (identity->anchor)
        binary->identity.anchor = arena_string(arena, identity->anchor, strlen(identity->anchor));
    return binary;
}

void binary_free(Binary *binary)
{
    BinaryContents *contents = binary->contents;
    g_clear_pointer(&contents->locations, intern_table_free);
    g_clear_pointer(&contents->globals, intern_table_free);
    g_clear_pointer(&contents->debug_info, debug_info_free);
    g_clear_pointer(&contents->all_debug_info, debug_info_free);
    g_clear_pointer(&contents->definitions, function_identities_free);
    g_clear_pointer(&contents->go_names, intern_table_free);
    g_clear_pointer(&contents->go_table, go_table_free);
    g_clear_pointer(&contents->fde_ranges, g_array_unref);
    g_clear_pointer(&contents->jit_map, jit_map_free);
    g_clear_pointer(&contents->jit_dump, jit_dump_free);
    FOR_EACH(CachedFile, source, contents->sources)
        g_bytes_unref(source->content);
    g_array_unref(contents->sources);
    g_clear_pointer(&contents->symbols, symbol_table_free);
    g_clear_pointer(&contents->kallsyms, kallsyms_table_free);
    g_clear_pointer(&contents->embedded, elf_file_free);
    g_clear_pointer(&contents->debug, elf_file_free);
    g_clear_pointer(&contents->file, elf_file_free);
    arena_clear(&contents->arena);
    g_bytes_unref(contents->offered);
    g_free(contents->trouble);
    g_free(contents);
    g_free(binary);
}

void binary_renew(Binary *binary, const BinaryIdentity *identity)
{
    Binary *other = binary_new(identity, binary->index, binary->contents->options);
    const Binary fresh = *other;
    *other = *binary;
    *binary = fresh;
    binary_free(other);
}

void binary_set_trouble(const Binary *binary, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(binary->contents->trouble);
    binary->contents->trouble = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

const char *binary_trouble(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    return binary->contents->trouble;
}

const char *binary_why_unnamed(const Binary *binary)
{
    const BinaryContents *contents = binary->contents;
    const char *trouble = binary_trouble(binary);
    if (trouble)
        return trouble;
    switch (binary->identity.kind) {
    case BINARY_UNKNOWN:
        return "nothing is known to have been mapped there, as when records of mappings are lost "
               "(record with a larger -m)";
    case BINARY_JIT:
        return jit_why_unnamed(binary);
    case BINARY_VDSO:
        return "the kernel strips this code of all but its entry points";
    case BINARY_MODULE:
        return "its symbols cannot be read here (use --kallsyms)";
    default:
        return contents->is_stripped
                   ? "it is stripped (install its debug symbols, or set DEBUGINFOD_URLS)"
               : binary_is_file(binary) && !contents->file ? "it is not an ELF file"
                                                           : "none of its symbols covers that code";
    }
}

/* The lock must be held. */
static void binary_open(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (contents->is_open)
        return;
    contents->is_open = true;
    contents->file = search_binary(binary);
}

const ElfFile *binary_debug_file(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (contents->file && !contents->has_sought_debug) {
        contents->has_sought_debug = true;
        contents->debug = search_debug_file(binary, contents->file);
    }
    return contents->debug;
}

const ElfFile *binary_file(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    binary_open(binary);
    return binary->contents->file;
}

Bytes binary_image(const Binary *binary)
{
    const ElfFile *file = binary_is_file(binary) ? binary_file(binary) : NULL;
    return bytes_view(file ? file->bytes : NULL);
}

const GoTable *binary_open_go_table(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (contents->file && !contents->has_sought_go_table) {
        contents->has_sought_go_table = true;
        contents->go_table = go_table_open(contents->file);
    }
    return contents->go_table;
}

const GoTable *binary_go_table(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    binary_open(binary);
    return binary_open_go_table(binary);
}

/* The lock must be held. */
static FileRange function_range(const Binary *binary, u64 offset)
{
    BinaryContents *contents = binary->contents;
    if (!binary_is_file(binary) || !contents->file)
        return (FileRange){0};
    GoFunction go;
    if (binary_open_go_table(binary) && go_table_function(contents->go_table, offset, &go))
        return (FileRange){go.start, go.start + go.size};
    if (!contents->fde_ranges)
        contents->fde_ranges = eh_frame_functions(contents->file);
    return file_ranges_find(contents->fde_ranges, offset);
}

FileRange binary_function_range(const Binary *binary, u64 offset)
{
    if (!binary_image(binary).size)
        return (FileRange){0};
    LOCK_SCOPE(&binary->contents->lock);
    return function_range(binary, offset);
}

static void read_elf_symbols(BinaryContents *contents)
{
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
}

static void name_by_path(const Binary *binary)
{
    const BinaryIdentity *identity = &binary->identity;
    SymbolTable *table = binary->contents->symbols = symbol_table_new();
    Bytes name = {(const u8 *)identity->path, strlen(identity->path)};
    symbol_table_add(table,
                     &(Symbol){.raw_name = name, .start = identity->start, .size = identity->size});
    symbol_table_seal(table);
}

static void read_names(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    BinaryKind kind = binary->identity.kind;
    binary_open(binary);
    binary_debug_file(binary);
    if (kind == BINARY_JIT)
        jit_read_map(binary);
    else if (kind == BINARY_KERNEL_CODE || kind == BINARY_MARK)
        name_by_path(binary);
    else if (kind == BINARY_KERNEL || kind == BINARY_MODULE || kind == BINARY_GUEST_KERNEL)
        kernel_symbols_read(binary);
    if (!contents->symbols && !contents->kallsyms && contents->file)
        read_elf_symbols(contents);
}

void binary_read_names(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (!contents->has_names && contents->options->detail) {
        contents->has_names = true;
        read_names(binary);
    }
}

DebugInfo *binary_debug_info(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const Detail detail = contents->options->detail;
    /* A module's DWARF would need its relocations applied. */
    if (!contents->has_sought_dwarf && contents->file && !contents->is_listed &&
        detail & (DETAIL_INLINES | DETAIL_LINES) && binary->identity.kind != BINARY_MODULE) {
        contents->has_sought_dwarf = true;
        contents->debug_info = debug_info_open(contents->debug ?: contents->file, binary, detail);
    }
    return contents->debug_info;
}

/* Lines are slow to read, so a view that may never want them starts without. */
DebugInfo *binary_all_debug_info(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (contents->options->detail == ALL_DETAIL)
        return binary_debug_info(binary);
    if (!contents->all_debug_info && contents->file && !contents->is_listed)
        contents->all_debug_info =
            debug_info_open(contents->debug ?: contents->file, binary, ALL_DETAIL);
    return contents->all_debug_info;
}

static Symbol *symbol_covering(const BinaryContents *contents, u64 address)
{
    if (contents->jit_dump) {
        JitFunction *function = jit_dump_function(contents->jit_dump, address);
        return function ? &function->symbol : NULL;
    }
    if (contents->kallsyms)
        return kallsyms_table_find(contents->kallsyms, address);
    if (contents->jit_map)
        return jit_map_find(contents->jit_map, address);
    return contents->symbols ? symbol_table_find(contents->symbols, address) : NULL;
}

/* Assembly may give a function no size. In a stripped file, the next symbol is then no bound: the
 * functions between have lost theirs. */
static void bound_by_code(const Binary *binary, Symbol *symbol)
{
    const ElfFile *file = binary->contents->file;
    Bytes code = elf_file_bytes_at(file, symbol->start);
    u64 offset = 0;
    elf_file_offset_of(file, symbol->start, &offset);
    const FileRange fde = function_range(binary, offset);
    code.size = MIN(code.size, symbol->size);
    symbol->size = fde.end ? MIN(symbol->size, fde.end - offset)
                           : effect_function_size(code, file->header.e_machine);
}

const Symbol *binary_find_symbol(const Binary *binary, u64 address)
{
    BinaryContents *contents = binary->contents;
    Symbol *symbol = go_symbol_at(binary, address) ?: symbol_covering(contents, address);
    if (!symbol)
        return NULL;
    const bool needs_bound =
        contents->is_stripped && !contents->embedded && !(symbol->rank & RANK_SIZED);
    if (!symbol->name) {
        symbol_set_name(symbol, &contents->arena, contents->options->demangle);
        if (needs_bound)
            bound_by_code(binary, symbol);
    }
    return needs_bound && address - symbol->start >= symbol->size ? NULL : symbol;
}

/* Fills in a Location's scopes, but for the symbol of the last, and returns how many there are. */
static u32 find_scopes(const Binary *binary, u64 address, Scope scopes[DEEPEST_INLINING])
{
    const BinaryContents *contents = binary->contents;
    const NamingOptions *options = contents->options;
    if (contents->jit_dump && (options->wants_jit_inlines || options->detail & DETAIL_LINES))
        return jit_dump_locate(contents->jit_dump, address, options->wants_jit_inlines, scopes);
    const u32 depth = go_locate(binary, address, options->detail, scopes);
    DebugInfo *info = depth ? NULL : binary_debug_info(binary);
    return info ? debug_info_locate(info, address, scopes) : MAX(depth, 1);
}

static const Location *locate(const Binary *binary, u64 offset)
{
    BinaryContents *contents = binary->contents;
    binary_read_names(binary);
    const Location *dumped = contents->dump ? jit_locate_untimed(contents->dump, offset) : NULL;
    if (dumped)
        return dumped;
    u64 address = offset - contents->bias;
    const bool is_placed =
        !binary_is_file(binary) ||
        (contents->file && elf_file_address_of(contents->file, offset, &address));
    const bool has_names = is_placed && contents->has_names;
    const Symbol *symbol = has_names ? binary_find_symbol(binary, address) : NULL;

    Scope scopes[DEEPEST_INLINING];
    scopes[0] = (Scope){0};
    const u32 depth = has_names ? find_scopes(binary, address, scopes) : 1;
    scopes[depth - 1].symbol = symbol;
    Location *location = arena_alloc(&contents->arena, sizeof *location + depth * sizeof(Scope));
    *location = (Location){binary, address,
                           has_names && !symbol ? function_range(binary, offset).start : 0, depth};
    memcpy(location->scopes, scopes, depth * sizeof(Scope));
    return location;
}

const Location *binary_locate(const Binary *binary, u64 offset)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    if (!contents->locations)
        contents->locations = intern_table_new(sizeof(Location *));
    const Location **known = intern(contents->locations, &offset, sizeof offset);
    if (!*known)
        *known = locate(binary, offset);
    return *known;
}

u32 binary_start_line(const Location *location, u32 level)
{
    BinaryContents *contents = location->binary->contents;
    Symbol *symbol = (Symbol *)location->scopes[level].symbol;
    LOCK_SCOPE(&contents->lock);
    if (symbol && !symbol->line && !symbol->is_inlined && contents->debug_info)
        symbol->line = debug_info_start_line(contents->debug_info, location->address);
    return symbol ? symbol->line : 0;
}

/* A call that never returns may end a function without a symbol, just where a named one starts. */
bool binary_return_is_planted(const Binary *binary, u64 offset)
{
    if (!binary_is_file(binary) || location_function(binary_locate(binary, offset - 1)))
        return false;
    const ElfFile *file = binary->contents->file;
    return location_function(binary_locate(binary, offset)) &&
           call_before(bytes_view(file->bytes), file->header.e_machine, offset).kind == CALL_NONE;
}
