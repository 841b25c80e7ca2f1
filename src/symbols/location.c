#include "symbols/location.h"

#include "symbols/contents.h"
#include "symbols/instructions/effect.h"
#include "symbols/jit/jit.h"
#include "symbols/lookup.h"

#include <stdatomic.h>

static bool address_of(const Binary *binary, u64 offset, u64 *address)
{
    const BinaryContents *contents = binary->contents;
    *address = offset - contents->bias;
    return !binary_is_file(binary) ||
           (contents->file && elf_file_address_of(contents->file, offset, address));
}

static const Location *locate(const Binary *binary, u64 offset)
{
    BinaryContents *contents = binary->contents;
    lookup_prepare(binary);
    u64 in_dump;
    if (binary->dump && jit_find_untimed(binary->dump, offset, &in_dump))
        return binary_locate(binary->dump, in_dump);
    u64 address;
    const bool has_names = address_of(binary, offset, &address) && contents->has_names;
    const Symbol *symbol = has_names ? lookup_symbol(binary, address) : NULL;

    Scope scopes[DEEPEST_INLINING];
    scopes[0] = (Scope){0};
    const u32 depth = has_names ? lookup_scopes(binary, address, false, scopes) : 1;
    scopes[depth - 1].symbol = symbol;
    Location *location = arena_alloc(&contents->arena, sizeof *location + depth * sizeof(Scope));
    *location = (Location){.binary = binary, .address = address, .depth = depth};
    if (has_names && !symbol)
        location->unnamed_start = contents_function_range(contents, offset).start;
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

static void inflate_dwarf(void *context, G_GNUC_UNUSED size_t index, G_GNUC_UNUSED unsigned worker)
{
    BinaryContents *contents = context;
    debug_info_inflate(contents->inflating, contents->files.options);
    contents->is_inflating = false;
}

static void start_reading(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    LOCK_SCOPE(&contents->lock);
    lookup_prepare(binary);
    contents->inflating = contents_dwarf_file(contents);
    if (!contents->inflating || !(binary->options->detail & (DETAIL_INLINES | DETAIL_LINES)) ||
        !elf_file_section(contents->inflating, ".debug_info"))
        return;
    contents->inflation = (PoolJob){.task = inflate_dwarf, .context = contents, .count = 1};
    contents->is_inflating = true;
    pool_start_in_background(binary->options->pool, &contents->inflation);
}

void binary_read_ahead(const Binary *binary)
{
    BinaryContents *contents = binary->contents;
    const BinaryIdentity *identity = &binary->identity;
    /* Without a build id, a later record may yet give one. */
    const bool is_known = identity->kind == BINARY_KERNEL
                              ? binary->options->kernel_build_id.size
                              : binary_is_file(binary) && identity->build_id.size;
    if (is_known && !contents->is_read_ahead && !atomic_exchange(&contents->is_read_ahead, true))
        start_reading(binary);
}

bool binary_is_inflating(const Binary *binary)
{
    return binary->contents->is_inflating;
}

void binary_look_ahead(const Binary *binary, const GArray *offsets)
{
    LOCK_SCOPE(&binary->contents->lock);
    lookup_prepare(binary);
    g_autoptr(GArray) addresses = ARRAY_OF(u64);
    u64 address;
    FOR_EACH(u64, offset, offsets)
        if (address_of(binary, *offset, &address))
            g_array_append_val(addresses, address);
    lookup_ahead(binary, addresses);
}

u32 binary_start_line(const Location *location, u32 level)
{
    BinaryContents *contents = location->binary->contents;
    Symbol *symbol = (Symbol *)location->scopes[level].symbol;
    LOCK_SCOPE(&contents->lock);
    if (symbol && !symbol->line && !symbol->is_inlined && contents->debug_info) {
        Dwarf_Die *function = debug_info_entry_at(contents->debug_info, location->address, NULL);
        symbol->line = function ? die_number(function, DW_AT_decl_line) : 0;
    }
    return symbol ? symbol->line : 0;
}

/* A function without a symbol may end in a call that never returns, just where a named function
 * starts. So also check that no call comes before the offset. */
bool binary_return_is_synthetic(const Binary *binary, u64 offset)
{
    if (!binary_is_file(binary) || location_function(binary_locate(binary, offset - 1)))
        return false;
    const ElfFile *file = binary->contents->file;
    return location_function(binary_locate(binary, offset)) &&
           call_before(bytes_view(file->bytes), file->header.e_machine, offset).kind == CALL_NONE;
}

const char *binary_why_unnamed(const Binary *binary)
{
    const BinaryContents *contents = binary->contents;
    const char *warning = binary_warning(binary);
    if (warning)
        return warning;
    switch (binary->identity.kind) {
    case BINARY_UNKNOWN:
        return "nothing is known to have been mapped there, as inside execve, or when records of "
               "mappings are lost (then record with a larger -m)";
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
