#include "symbols/types/function_variables.h"

#include "symbols/types/pointer_field.h"

enum { DEEPEST_SCOPE = 256 };

typedef struct {
    u32 first, end;
} OperationRange;

typedef struct {
    ProgramTypes *program;
    const DebugUnit *unit;
    const DecodedFunction *code;
    FunctionVariables *variables;
    u8 frame_base; /* a register, CFA_REGISTER, or NO_REGISTER */
} Walk;

/* A variable, or one piece of it, over one range of its location. */
typedef struct {
    const TypeLayout *type;
    OperationRange range;
    u64 start, size;
    bool is_inlined, is_from_list;
} Piece;

static bool is_between(const Dwarf_Op *operation, unsigned first, unsigned last)
{
    return operation->atom >= first && operation->atom <= last;
}

static u8 frame_base_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operation;
    size_t count;
    if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
        dwarf_getlocation(&attribute, &operation, &count) != 0 || count != 1)
        return NO_REGISTER;
    return operation->atom == DW_OP_call_frame_cfa          ? CFA_REGISTER
           : is_between(operation, DW_OP_reg0, DW_OP_reg31) ? (u8)(operation->atom - DW_OP_reg0)
                                                            : NO_REGISTER;
}

/* x86-64 numbers its vector registers from 17. */
static bool is_general(const Walk *walk, u8 number)
{
    const Arch *arch = walk->program->arch;
    return number != arch->sp && (number < 16 || arch->machine != EM_X86_64);
}

static void add_to_register(const Walk *walk, OperationRange range, u8 number, TrackedValue value)
{
    for (u32 index = range.first; is_general(walk, number) && index < range.end; index++) {
        const RegisterVariable **last = &walk->variables->in_registers[index];
        bool is_known = false;
        for (; *last; last = (const RegisterVariable **)&(*last)->next)
            is_known |= (*last)->number == number && value_equal(&(*last)->value, &value);
        const RegisterVariable added = {.number = number, .value = value};
        if (!is_known)
            *last = arena_copy(&walk->variables->arena, &added, sizeof added);
    }
}

/* The piece's value is a register's, plus `addend`. */
static void add_value(const Walk *walk, const Piece *piece, u8 number, u64 addend)
{
    const PointerField field = pointer_field_at(walk->program->types, piece->type, piece->start);
    if (piece->type->kind == TYPE_SCALAR && !addend)
        add_to_register(walk, piece->range, number, value_unknown(UNKNOWN_POINTER, 0));
    if (field.found != POINTERS_AGREE ||
        layout_fit(piece->type, piece->start, sizeof(u64)) != FIT_EXACTLY)
        return;
    TrackedValue value = value_pointer(field.target, 0);
    value.offset = field.target ? -addend : 0;
    value.is_bounded = field.target && (piece->is_inlined || addend);
    add_to_register(walk, piece->range, number, value);
}

/* The piece is in memory, at a register plus `offset`. */
static void add_object(const Walk *walk, const Piece *piece, u8 base, u64 offset)
{
    const Arch *arch = walk->program->arch;
    if (base == CFA_REGISTER || base == arch->sp || base == arch->fp || base == walk->frame_base)
        ARRAY_ADD(FrameVariable, walk->variables->in_frame, .first = piece->range.first,
                  .end = piece->range.end, .base = base,
                  .is_spilled = piece->is_from_list && piece->size <= sizeof(u64), .offset = offset,
                  .size = piece->size, .piece = piece->start, .type = piece->type);
    /* gcc also says that a copy of p->x is at p + x, which is no reason to take p for its like. */
    if (base < SCRATCH_REGISTER && piece->type->kind == TYPE_RECORD &&
        piece->size == piece->type->size && !offset)
        add_to_register(walk, piece->range, base, value_pointer(piece->type, 0));
}

static void add_piece(const Walk *walk, const Piece *piece, const Dwarf_Op *operations,
                      size_t count)
{
    const Dwarf_Op *first = operations;
    if (count == 1 && is_between(first, DW_OP_reg0, DW_OP_reg31))
        add_value(walk, piece, (u8)(first->atom - DW_OP_reg0), 0);
    else if (count == 1 && first->atom == DW_OP_fbreg && walk->frame_base != NO_REGISTER)
        add_object(walk, piece, walk->frame_base, first->number);
    else if (count == 1 && is_between(first, DW_OP_breg0, DW_OP_breg31))
        add_object(walk, piece, (u8)(first->atom - DW_OP_breg0), first->number);
    else if (count == 2 && is_between(first, DW_OP_breg0, DW_OP_breg31) &&
             operations[1].atom == DW_OP_stack_value)
        add_value(walk, piece, (u8)(first->atom - DW_OP_breg0), first->number);
}

static void add_location(const Walk *walk, Piece piece, const Dwarf_Op *operations, size_t count)
{
    size_t start = 0;
    for (size_t end = 0; end < count; end++) {
        if (operations[end].atom == DW_OP_bit_piece)
            return;
        if (operations[end].atom != DW_OP_piece)
            continue;
        piece.size = operations[end].number;
        add_piece(walk, &piece, operations + start, end - start);
        piece.start += piece.size;
        start = end + 1;
    }
    if (!start && count)
        add_piece(walk, &piece, operations, count);
}

static OperationRange range_of(const Walk *walk, u64 start, u64 end)
{
    return (OperationRange){.first = decoded_function_from(walk->code, start),
                            .end = decoded_function_from(walk->code, end)};
}

/* A list's entries hold wherever they say, and a single location throughout the scope. */
static void add_variable(const Walk *walk, Dwarf_Die *variable, const GArray *scope,
                         bool is_inlined)
{
    Dwarf_Attribute location;
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    Piece piece = {.is_inlined = is_inlined};
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        !(piece.type = type_reader_type_of(walk->program->types, variable)))
        return;
    piece.size = piece.type->size;
    for (ptrdiff_t next = 0;
         (next = split_unit_locations(walk->unit->body, &location, next, &base, &start, &end,
                                      &operations, &count)) > 0;) {
        piece.is_from_list = end != (Dwarf_Addr)-1;
        if (piece.is_from_list) {
            piece.range = range_of(walk, start, end);
            add_location(walk, piece, operations, count);
            continue;
        }
        FOR_EACH(OperationRange, range, scope) {
            piece.range = *range;
            add_location(walk, piece, operations, count);
        }
    }
}

static void add_call(const Walk *walk, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr after;
    Dwarf_Die callee;
    if (dwarf_formaddr(dwarf_attr(call, DW_AT_call_return_pc, &attribute)
                           ?: dwarf_attr(call, DW_AT_low_pc, &attribute),
                       &after) != 0 ||
        !dwarf_formref_die(dwarf_attr(call, DW_AT_call_origin, &attribute)
                               ?: dwarf_attr(call, DW_AT_abstract_origin, &attribute),
                           &callee) ||
        dwarf_tag(&callee) != DW_TAG_subprogram)
        return;
    const u32 next = decoded_function_from(walk->code, after);
    const MachineOperation *operation = next ? decoded_function_at(walk->code, next - 1) : NULL;
    if (operation && operation->address + operation->size == after)
        walk->variables->callees[next - 1] = callee;
}

static void add_scope(const Walk *walk, Dwarf_Die *scope, bool is_inlined, unsigned depth)
{
    g_autoptr(GArray) ranges = ARRAY_OF(OperationRange);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(walk->unit->body, scope, next, &base, &start, &end)) > 0;) {
        const OperationRange range = range_of(walk, start, end);
        g_array_append_val(ranges, range);
    }
    FOR_EACH_CHILD(entry, scope) {
        const int tag = dwarf_tag(entry);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(walk, entry, ranges, is_inlined);
        else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call(walk, entry);
        else if (depth < DEEPEST_SCOPE &&
                 (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine))
            add_scope(walk, entry, is_inlined || tag == DW_TAG_inlined_subroutine, depth + 1);
    }
}

/* A large result is built where a hidden argument points. The compiler may change how a function is
 * called if no other unit can call it, or in a copy that it makes. */
static void add_result(const Walk *walk, Dwarf_Die *function)
{
    enum { LARGEST_IN_REGISTERS = 16, X86_RDI = 5, ARM64_X8 = 8 };
    const u32 entry = walk->code->entry;
    const TypeLayout *type = type_reader_type_of(walk->program->types, function);
    const u8 number = walk->program->arch->machine == EM_X86_64 ? X86_RDI : ARM64_X8;
    if (entry == NO_OPERATION || !type || type->kind != TYPE_RECORD ||
        type->size <= LARGEST_IN_REGISTERS || !dwarf_hasattr_integrate(function, DW_AT_external) ||
        program_function_is_clone(walk->program, decoded_function_at(walk->code, entry)->address))
        return;
    for (const RegisterVariable *each = walk->variables->in_registers[entry]; each;
         each = each->next)
        if (each->number == number)
            return;
    add_to_register(walk, (OperationRange){.first = entry, .end = entry + 1}, number,
                    value_pointer(type, 0));
}

FunctionVariables function_variables_read(ProgramTypes *program, const DebugUnit *unit,
                                          Dwarf_Die *function, const DecodedFunction *code)
{
    FunctionVariables variables = {.in_registers =
                                       g_new0(const RegisterVariable *, code->operations->len),
                                   .in_frame = ARRAY_OF(FrameVariable),
                                   .callees = g_new0(Dwarf_Die, code->operations->len)};
    const Walk walk = {.program = program,
                       .unit = unit,
                       .code = code,
                       .variables = &variables,
                       .frame_base = frame_base_of(function)};
    add_scope(&walk, function, false, 0);
    add_result(&walk, function);
    return variables;
}

void function_variables_clear(FunctionVariables *variables)
{
    g_free(variables->in_registers);
    g_array_unref(variables->in_frame);
    g_free(variables->callees);
    arena_clear(&variables->arena);
}
