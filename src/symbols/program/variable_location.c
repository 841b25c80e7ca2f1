#include "symbols/program/variable_location.h"

#include "symbols/dwarf/variable_type.h"
#include "symbols/elf/elf_symbols.h"

enum { DW_OP_LAST_REGISTER = 31 };

typedef struct {
    Program *program;
    const CodeSite *site;
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    bool is_single_location; /* not from a location list */
} Expression;

static bool find_expression(Expression *expression, Dwarf_Die *entry, unsigned name)
{
    const CodeSite *site = expression->site;
    Dwarf_Addr base, start, end;
    if (!dwarf_attr(entry, name, &expression->attribute))
        return false;
    for (ptrdiff_t next = 0;
         (next = split_unit_locations(site->unit->body, &expression->attribute, next, &base, &start,
                                      &end, &expression->operations, &expression->count)) > 0;) {
        expression->is_single_location = end == (Dwarf_Addr)-1;
        /* An empty range is for an inlined copy that has been entered, but has run no code. */
        if (site->address >= start &&
            (site->address < end || (site->is_entry && site->address == end && start == end)))
            return expression->count;
    }
    return false;
}

static bool is_register(const Dwarf_Op *operation, u64 *number)
{
    *number = operation->atom == DW_OP_regx ? operation->number : (u64)operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx || *number <= DW_OP_LAST_REGISTER;
}

static bool find_frame_base(const Expression *variable, FetchArg *arg)
{
    Program *program = variable->program;
    const CodeSite *site = variable->site;
    Expression base = {.program = program, .site = site};
    Dwarf_Die *function = debug_info_subprogram_at(program->debug, site->unit, site->address);
    u64 offset;
    if (!function || !find_expression(&base, function, DW_AT_frame_base) || base.count != 1)
        return false;
    if (base.operations->atom != DW_OP_call_frame_cfa) {
        arg->needs_frame = true;
        return is_register(base.operations, &arg->number);
    }
    const CfiRow *row = program->cfi && elf_file_offset_of(program->file, site->address, &offset)
                            ? cfi_reader_row(program->cfi, offset)
                            : NULL;
    if (!row || row->cfa.kind != CFI_REGISTER_PLUS)
        return false;
    /* The caller stored what is above the CFA, so that needs no prologue. But on powerpc, that is
     * also where a prologue stores parameters. */
    arg->needs_frame = arg->addend < 0 || program->arch->always_has_back_chain;
    arg->number = row->cfa.base;
    arg->addend += row->cfa.offset;
    return true;
}

static bool start_from_entry_value(Expression *expression, Dwarf_Op *operation, FetchArg *arg)
{
    const CodeSite *site = expression->site;
    Dwarf_Attribute inner;
    Dwarf_Op *operations;
    size_t count;
    return site_starts_function(site) &&
           dwarf_getlocation_attr(&expression->attribute, operation, &inner) == 0 &&
           dwarf_getlocation(&inner, &operations, &count) == 0 && count == 1 &&
           is_register(operations, &arg->number);
}

static bool start_from(Expression *expression, Dwarf_Op *operation, FetchArg *arg)
{
    Dwarf_Attribute indexed;
    switch (operation->atom) {
    case DW_OP_breg0 ... DW_OP_breg31:
        *arg = (FetchArg){.source = FROM_REGISTER,
                          .number = operation->atom - DW_OP_breg0,
                          .addend = (i64)operation->number,
                          .needs_frame = true};
        return true;
    case DW_OP_fbreg:
        *arg = (FetchArg){.source = FROM_REGISTER, .addend = (i64)operation->number};
        return find_frame_base(expression, arg);
    case DW_OP_addr:
        *arg = (FetchArg){.source = FROM_ADDRESS, .number = operation->number};
        return operation->number;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        *arg = (FetchArg){.source = FROM_ADDRESS};
        return dwarf_getlocation_attr(&expression->attribute, operation, &indexed) == 0 &&
               dwarf_formaddr(&indexed, &arg->number) == 0 && arg->number;
    case DW_OP_lit0 ... DW_OP_lit31:
        *arg = (FetchArg){.source = FROM_CONSTANT, .number = operation->atom - DW_OP_lit0};
        return true;
    case DW_OP_const1u ... DW_OP_consts:
        *arg = (FetchArg){.source = FROM_CONSTANT, .number = operation->number};
        return true;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        *arg = (FetchArg){.source = FROM_REGISTER};
        return start_from_entry_value(expression, operation, arg);
    default:
        return false;
    }
}

/* Evaluates one DW_OP_piece, or a whole expression, for the value at `offset` in it, which
 * has `after` more bytes after it. */
static bool evaluate(Expression *expression, Dwarf_Op *operations, size_t count, u64 offset,
                     u64 after, FetchArg *arg)
{
    *arg = (FetchArg){.source = FROM_REGISTER};
    bool is_value = count == 1 && is_register(operations, &arg->number);
    if (!is_value && !(count && start_from(expression, operations, arg)))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (operations[i].atom == DW_OP_plus_uconst)
            arg->addend += (i64)operations[i].number;
        else if (operations[i].atom == DW_OP_stack_value)
            is_value = true;
        else if (operations[i].atom != DW_OP_deref || !fetch_arg_load(arg))
            return false;
    }
    arg->needs_frame &= expression->is_single_location;
    if (arg->source == FROM_REGISTER &&
        !arch_probe_register(expression->program->arch, arg->number))
        return false;
    if (is_value) {
        const u64 below =
            expression->program->file->header.e_ident[EI_DATA] == ELFDATA2MSB ? after : offset;
        arg->bit_offset = (u32)(8 * below);
        return below < sizeof(u64);
    }
    arg->addend += (i64)offset;
    const typeof(expression->site->store) *store = &expression->site->store;
    const u64 into_store = (u64)(arg->addend - store->offset);
    if (!store->is_pending || arg->source != FROM_REGISTER || arg->load_count ||
        arg->number != (u64)store->base || into_store > offset || into_store >= sizeof(u64))
        return fetch_arg_load(arg);
    *arg = (FetchArg){
        .source = FROM_REGISTER, .number = (u64)store->source, .bit_offset = (u32)(8 * into_store)};
    return store->source >= 0;
}

static bool find_without_location(const Program *program, Dwarf_Die *variable, u64 offset,
                                  FetchArg *arg)
{
    Dwarf_Attribute constant;
    *arg = (FetchArg){.source = FROM_CONSTANT};
    if (dwarf_attr_integrate(variable, DW_AT_const_value, &constant))
        return !offset && dwarf_formudata(&constant, &arg->number) == 0;
    *arg = (FetchArg){.source = FROM_ADDRESS, .addend = (i64)offset};
    const char *name = die_string(variable, DW_AT_linkage_name) ?: die_string(variable, DW_AT_name);
    return name && dwarf_hasattr(variable, DW_AT_external) &&
           dwarf_hasattr(variable, DW_AT_declaration) &&
           elf_symbols_address_of(program->named, name, &arg->number) && fetch_arg_load(arg);
}

bool variable_location_find(Program *program, const CodeSite *site, Dwarf_Die *variable, u64 offset,
                            u64 size, FetchArg *arg)
{
    Expression expression = {.program = program, .site = site};
    if (!dwarf_hasattr(variable, DW_AT_location))
        return find_without_location(program, variable, offset, arg);
    if (!find_expression(&expression, variable, DW_AT_location))
        return false;
    size_t start = 0;
    for (size_t end = 0; end < expression.count; end++) {
        const Dwarf_Op *operation = &expression.operations[end];
        if (operation->atom != DW_OP_piece)
            continue;
        if (offset < operation->number)
            return size <= operation->number - offset &&
                   evaluate(&expression, expression.operations + start, end - start, offset,
                            operation->number - offset - size, arg);
        offset -= operation->number;
        start = end + 1;
    }
    Dwarf_Die type;
    const u64 whole = type_of(variable, &type) ? type_size(&type) : 0;
    return evaluate(&expression, expression.operations + start, expression.count - start, offset,
                    saturating_subtract(whole, offset + size), arg);
}
