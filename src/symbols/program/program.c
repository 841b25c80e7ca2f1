#include "symbols/program/program.h"

#include "symbols/contents.h"

enum { MOST_ORIGINS = 16 };

u64 scope_entry(const DebugUnit *unit, Dwarf_Die *scope)
{
    Dwarf_Attribute stated;
    Dwarf_Addr base, start, end;
    Dwarf_Word offset = 0;
    if (dwarf_attr(scope, DW_AT_entry_pc, &stated)) {
        if (dwarf_formaddr(&stated, &start) == 0)
            return start;
        dwarf_formudata(&stated, &offset);
    }
    return split_unit_ranges(unit->body, scope, 0, &base, &start, &end) > 0 && start > 1
               ? start + offset
               : 0;
}

const void *scope_origin(Dwarf_Die *scope)
{
    Dwarf_Die origin = *scope;
    for (int i = 0; i < MOST_ORIGINS && dwarf_hasattr(&origin, DW_AT_abstract_origin); i++)
        die_follow(&origin, DW_AT_abstract_origin, &origin);
    return origin.addr;
}

CodeSite program_site_at(const Program *program, u64 address)
{
    CodeSite site = {.address = address,
                     .unit = program->debug ? debug_info_unit_at(program->debug, address) : NULL};
    if (site.unit) {
        InlinedCall *call =
            inline_index_find(debug_info_inlines(program->debug, site.unit), address);
        site.scope =
            call ? &call->entry : debug_info_subprogram_at(program->debug, site.unit, address);
        site.is_entry = site.scope && scope_entry(site.unit, site.scope) == address;
    }
    return site;
}

bool program_describe(const Program *program, FunctionCopy *function)
{
    if (!function->unit && program->debug && !function->module) {
        function->unit = debug_info_unit_at(program->debug, function->entry);
        function->scope = function->unit ? debug_info_subprogram_at(program->debug, function->unit,
                                                                    function->entry)
                                         : NULL;
    }
    return function->scope;
}

Scope program_declaration(const Program *program, DebugUnit *unit, Dwarf_Die *scope)
{
    /* The number indexes the file table of the unit that has the attribute, which after LTO is
     * another unit. A split unit uses its skeleton's table. */
    Dwarf_Attribute attribute;
    Dwarf_Die holder = unit->root;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(scope, DW_AT_decl_file, &attribute), &number) != 0 ||
        (!unit->body && !dwarf_cu_die(attribute.cu, &holder, NULL, NULL, NULL, NULL, NULL, NULL)) ||
        dwarf_getsrcfiles(&holder, &files, NULL) != 0)
        return (Scope){0};
    return (Scope){
        .file = debug_info_path(program->debug, unit, dwarf_filesrc(files, number, NULL, NULL)),
        .line = die_number(scope, DW_AT_decl_line)};
}

ArmCodeKind program_arm_code_at(const Program *program, u64 address)
{
    if (program->arch != &arch_arm)
        return ARM_UNKNOWN;
    BinaryContents *contents = program->binary->contents;
    LOCK_SCOPE(&contents->lock);
    return arm_code_at(contents_arm_code(contents), program->file, address);
}

const FunctionCopy *program_function_at(const Program *program, u64 address)
{
    FOR_EACH(FunctionCopy, function, program->functions)
        if (address - function->entry < function->size && !function->module)
            return function;
    return NULL;
}
