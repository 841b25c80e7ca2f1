#include "symbols/program/inlined_copies.h"

#include "base/cursor.h"

/* gcc may split a function in two, and then inline the second part back into the first. The call
 * site of that inlined part is the function's own declaration line. */
static bool is_rest_of_caller(const Program *program, DebugUnit *unit, InlinedCall *call, u64 entry)
{
    if (die_number(&call->entry, DW_AT_call_line) != die_number(&call->entry, DW_AT_decl_line))
        return false;
    InlinedCall *caller = inline_index_caller(&unit->inlines, call);
    Dwarf_Die *around =
        caller ? &caller->entry : debug_info_subprogram_at(program->debug, unit, entry);
    return around && scope_origin(around) == scope_origin(&call->entry);
}

static void add_from_unit(Program *program, DebugUnit *unit)
{
    FOR_EACH(InlinedCall, call, debug_info_inlines(program->debug, unit)->calls) {
        const Symbol *symbol = debug_info_function(program->debug, &call->entry);
        const u64 entry = scope_entry(unit, &call->entry);
        if (!symbol || !entry)
            continue;
        ARRAY_ADD(FunctionCopy, program->functions, .name = symbol->name,
                  .raw = (const char *)symbol->raw_name.data, .entry = entry, .unit = unit,
                  .scope = &call->entry,
                  .kind = is_rest_of_caller(program, unit, call, entry) ? FUNCTION_FRAGMENT
                                                                        : FUNCTION_INLINED);
    }
}

/* The linker keeps one copy of each string, so every unit that describes a function refers to its
 * name by the same bytes. False if the name is stored in another way, or if units share their
 * descriptions, as after LTO. */
static bool add_name_references(const Program *program, const char *name, GArray *references)
{
    bool is_found = false;
    FOR_EACH(FunctionCopy, function, program->functions) {
        if (function->module || !str_equal(function->name, name))
            continue;
        Dwarf_Attribute attribute;
        if (!program_describe(program, function) ||
            !dwarf_attr_integrate(function->scope, DW_AT_name, &attribute) ||
            attribute.form != DW_FORM_strp || attribute.cu != function->unit->root.cu ||
            !dwarf_formstring(&attribute))
            return false;
        ARRAY_ADD(Bytes, references, .data = attribute.valp, .size = sizeof(u32));
        is_found = true;
    }
    return is_found;
}

static bool unit_has_any(const DebugUnit *unit, const GArray *references)
{
    u64 end;
    if (unit->is_skeleton || !unit_reader_next(unit->reader, unit->offset, &end))
        return true;
    const Bytes bytes =
        bytes_slice(unit->reader->main.sections[DWARF_INFO], unit->offset, end - unit->offset);
    FOR_EACH(Bytes, reference, references)
        if (!bytes.data || memmem(bytes.data, bytes.size, reference->data, reference->size))
            return true;
    return false;
}

void inlined_copies_add(Program *program, const GPtrArray *names)
{
    g_autoptr(GArray) references = ARRAY_OF(Bytes);
    bool wants_all = !names;
    for (guint i = 0; !wants_all && i < names->len; i++)
        wants_all = !add_name_references(program, names->pdata[i], references);
    FOR_EACH_POINTER(DebugUnit, unit, debug_info_units(program->debug))
        if (wants_all || unit_has_any(unit, references))
            add_from_unit(program, unit);
}
