#include "binary/binary.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/contents.h"
#include "binary/elf_symbols.h"
#include "binary/kernel_symbols.h"
#include "binary/plt.h"
#include "binary/search.h"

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

Binary *binary_new(const BinaryIdentity *identity, u32 index, const NamingOptions *options)
{
    BinaryContents *contents = g_new(BinaryContents, 1);
    *contents = (BinaryContents){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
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
    g_clear_pointer(&contents->debug_info, debug_info_free);
    g_clear_pointer(&contents->jit_map, jit_map_free);
    g_clear_pointer(&contents->symbols, symbol_table_free);
    g_clear_pointer(&contents->embedded, elf_file_free);
    g_clear_pointer(&contents->debug, elf_file_free);
    g_clear_pointer(&contents->file, elf_file_free);
    arena_clear(&contents->arena);
    g_free(contents->trouble);
    g_free(contents);
    g_free(binary);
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

/* The lock must be held. */
static void binary_open(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    if (contents->is_open)
        return;
    contents->is_open = true;
    contents->file = search_binary(binary);
    if (contents->file)
        contents->debug = search_debug_file(binary, contents->file);
}

const ElfFile *binary_file(const Binary *binary)
{
    LOCK_SCOPE(&binary->contents->lock);
    binary_open(binary);
    return binary->contents->file;
}

static void read_elf_symbols(BinaryContents *contents)
{
    SymbolTable *table = contents->symbols = symbol_table_new();
    const ElfFile *named = contents->debug;
    if (!named || !elf_symbols_add(table, named, SHT_SYMTAB)) {
        named = contents->file;
        if (!elf_symbols_add(table, named, SHT_SYMTAB)) {
            elf_symbols_add(table, named, SHT_DYNSYM);
            if ((contents->embedded = elf_file_open_embedded(named)))
                elf_symbols_add(table, contents->embedded, SHT_SYMTAB);
        }
    }
    plt_add_symbols(table, contents->file, named);
    symbol_table_seal(table);
}

static void read_jit_map(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    g_autofree char *rooted = search_under_symfs(contents->options, binary->identity.path);
    struct stat status;
    g_autoptr(GBytes) text = file_map(rooted, &status);
    unsigned bad_lines = 0;
    if (text && !contents->options->force && !file_owner_is_trusted(&status))
        binary_set_trouble(
            binary, "it is not owned by the current user or root (use -f to read it anyway)");
    else if (text && !contents->options->symfs && search_is_foreign(contents->options))
        binary_set_trouble(
            binary, "the recording is from another machine (--symfs / uses the file anyway)");
    else if (text)
        contents->jit_map = jit_map_parse(text, &bad_lines);
    if (bad_lines)
        binary_set_trouble(
            binary, "%u of its lines are not 'START SIZE name', in hexadecimal, and were skipped",
            bad_lines);
}

static void name_kernel_code(const Binary *binary)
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
    if (kind == BINARY_JIT)
        read_jit_map(binary);
    else if (kind == BINARY_KERNEL_CODE)
        name_kernel_code(binary);
    else if (kind == BINARY_KERNEL || kind == BINARY_MODULE)
        kernel_symbols_read(binary);
    if (contents->symbols || !contents->file)
        return;

    read_elf_symbols(contents);
    Detail detail = contents->options->detail;
    /* A module's DWARF would need its relocations applied. */
    if (detail & (DETAIL_INLINES | DETAIL_LINES) && kind != BINARY_MODULE)
        contents->debug_info =
            debug_info_open(contents->debug ?: contents->file, binary, &contents->arena);
}

static Symbol *find_symbol(const BinaryContents *contents, u64 address)
{
    if (contents->jit_map)
        return jit_map_find(contents->jit_map, address);
    return contents->symbols ? symbol_table_find(contents->symbols, address) : NULL;
}

static const Location *locate(const Binary *binary, u64 offset)
{
    BinaryContents *contents = binary->contents;
    const NamingOptions *options = contents->options;
    if (!contents->has_names && options->detail) {
        contents->has_names = true;
        read_names(binary);
    }
    u64 address = offset - contents->bias;
    bool is_placed = !binary_is_file(binary) ||
                     (contents->file && elf_file_address_of(contents->file, offset, &address));
    Symbol *symbol = is_placed ? find_symbol(contents, address) : NULL;
    if (symbol && !symbol->name)
        symbol_set_name(symbol, &contents->arena, options->demangle);

    Scope scopes[DEEPEST_INLINING];
    scopes[0] = (Scope){0};
    u32 depth = is_placed && contents->debug_info
                    ? debug_info_locate(contents->debug_info, address, scopes)
                    : 1;
    scopes[depth - 1].symbol = symbol;
    Location *location = arena_alloc(&contents->arena, sizeof *location + depth * sizeof(Scope));
    *location = (Location){binary, address, depth};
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

/* A call that never returns may end a function that has no symbol, just where a named one starts.
 */
static bool may_follow_call(const ElfFile *file, u64 offset)
{
    Bytes before = bytes_slice(bytes_view(file->bytes), offset - 6, 6);
    switch (before.size ? file->header.e_machine : EM_NONE) {
    case EM_X86_64:
    case EM_386:
        return before.data[1] == 0xe8 || (before.data[0] == 0xff && before.data[1] == 0x15);
    case EM_AARCH64:
        return before.data[5] >> 2 == 0x25;
    default:
        return true;
    }
}

bool binary_return_is_planted(const Binary *binary, u64 offset)
{
    if (!binary_is_file(binary) || location_function(binary_locate(binary, offset - 1)))
        return false;
    return location_function(binary_locate(binary, offset)) &&
           !may_follow_call(binary->contents->file, offset);
}
