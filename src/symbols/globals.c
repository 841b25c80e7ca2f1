#include "symbols/globals.h"

#include "base/text.h"
#include "symbols/contents.h"
#include "symbols/dwarf/variable_type.h"
#include "symbols/lookup.h"

enum { DEEPEST_SCOPE = 64 };

static bool fixed_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operation;
    size_t count;
    /* dwarf_getlocation rejects a local variable's location list without reading it. */
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operation, &count) != 0 || count != 1)
        return false;
    *address = operation->number;
    return operation->atom == DW_OP_addr ||
           ((operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index) &&
            dwarf_getlocation_attr(&location, operation, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void index_scope(InternTable *index, Dwarf_Die *scope, GlobalsRead reach, unsigned depth)
{
    FOR_EACH_CHILD(entry, scope) {
        const int tag = dwarf_tag(entry);
        Dwarf_Addr address;
        if (tag == DW_TAG_variable && fixed_address(entry, &address))
            *(Dwarf_Die *)intern(index, &address, sizeof address) = *entry;
        else if (depth < DEEPEST_SCOPE && (tag == DW_TAG_namespace ||
                                           (reach == GLOBALS_ALL && (tag == DW_TAG_subprogram ||
                                                                     tag == DW_TAG_lexical_block))))
            index_scope(index, entry, reach, depth + 1);
    }
}

/* Functions are most of the DWARF, so their static variables are indexed only if the address is not
 * found among the others. */
static Dwarf_Die *entry_at(const Binary *binary, u64 address)
{
    BinaryContents *contents = binary->contents;
    DebugInfo *info = contents_all_debug_info(contents);
    if (!info)
        return NULL;
    contents->globals = contents->globals ?: intern_table_new(sizeof(Dwarf_Die));
    while (!intern_find(contents->globals, &address, sizeof address) &&
           contents->globals_read != GLOBALS_ALL) {
        contents->globals_read++;
        FOR_EACH_POINTER(DebugUnit, unit, debug_info_units(info)) {
            if (unit->is_skeleton)
                debug_info_inlines(info, unit);
            index_scope(contents->globals, debug_unit_body(unit), contents->globals_read, 0);
        }
    }
    return intern_find(contents->globals, &address, sizeof address);
}

/* The lock must be held. */
static Global name_variable(const Binary *binary, u64 address, GString *name, GString *exact_name)
{
    const Symbol *symbol = lookup_symbol(binary, address);
    if (!symbol)
        return (Global){.is_inside = true};
    const u64 offset = address - symbol->start;
    Dwarf_Die type, *entry = entry_at(binary, symbol->start);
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
