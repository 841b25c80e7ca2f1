#include "symbols/globals.h"

#include "base/text.h"
#include "symbols/contents.h"
#include "symbols/dwarf/variable_type.h"
#include "symbols/lookup.h"

static Dwarf_Die *entry_of(BinaryContents *contents, const Symbol *symbol)
{
    DebugInfo *info = contents_all_debug_info(contents);
    if (!info)
        return NULL;
    contents->globals = contents->globals ?: variable_index_new(info);
    return variable_index_find(contents->globals, symbol, NULL);
}

/* The lock must be held. */
static Global name_variable(const Binary *binary, u64 address, GString *name, GString *exact_name)
{
    const Symbol *symbol = lookup_symbol(binary, address);
    if (!symbol)
        return (Global){.is_inside = true};
    const u64 offset = address - symbol->start;
    Dwarf_Die type, *entry = entry_of(binary->contents, symbol);
    /* Compilers name a function's static variable "count.0" or "main.count". */
    const char *declared =
        entry && strchr(symbol->name, '.') ? die_string(entry, DW_AT_name) : NULL;
    text_untrusted(name, declared ?: symbol->name);
    text_add(exact_name, name->str);
    if (entry && type_of(entry, &type))
        type_write_path(&type, offset, name, exact_name);
    else if (offset)
        g_string_append_printf(exact_name, "+0x%" PRIx64, offset);
    return (Global){.symbol = symbol, .offset = offset, .is_inside = true};
}

/* .bss has no file offset, so the address is found by its distance from the code segment. */
static bool address_by_code(const ElfFile *file, u64 offset, u64 *address)
{
    const GElf_Phdr *code = NULL;
    FOR_EACH(GElf_Phdr, segment, file->segments)
        code = code ?: segment->p_flags & PF_X ? segment : NULL;
    if (!code)
        return false;
    *address = offset - code->p_offset + code->p_vaddr;
    FOR_EACH(GElf_Phdr, segment, file->segments)
        if (*address - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

Global global_in_file(const Binary *binary, u64 offset, GString *name, GString *exact_name)
{
    const ElfFile *file = binary_file(binary);
    u64 address;
    if (!file || !address_by_code(file, offset, &address))
        return (Global){0};
    LOCK_SCOPE(&binary->contents->lock);
    lookup_prepare(binary);
    return name_variable(binary, address, name, exact_name);
}

Global global_in_kernel(const Binary *binary, u64 address, GString *name, GString *exact_name)
{
    LOCK_SCOPE(&binary->contents->lock);
    lookup_prepare(binary);
    return name_variable(binary, address - binary->contents->bias, name, exact_name);
}
