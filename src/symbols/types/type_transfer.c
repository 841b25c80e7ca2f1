/* What one operation does to a TypeState. */
#include "symbols/types/pointer_field.h"
#include "symbols/types/type_state.h"
#include "symbols/types/value_merge.h"

/* An operation that is being run. */
typedef struct {
    TypeState *state;
    const FlowPoint *point;
    const MachineOperation *operation;
    TrackedValue address;
    DataAccess access;
} RunningOperation;

static TrackedValue register_value(const TypeState *state, u8 number)
{
    return number == NO_REGISTER ? value_constant(0) : state->registers[number];
}

static TrackedValue evaluate(const TypeState *state, const Sum *sum, u32 origin)
{
    TrackedValue value = register_value(state, sum->base);
    if (sum->index != NO_REGISTER)
        value = value_add(value, state->registers[sum->index], sum->scale, origin);
    if (sum->is_address && value.kind == VALUE_NUMBER)
        value.kind = VALUE_ADDRESS;
    value.offset += sum->constant;
    return value;
}

static void store(const RunningOperation *run, const OperationStep *step)
{
    TypeState *state = run->state;
    const Spill spill = {.offset = run->address.offset + step->sum.constant,
                         .frame = run->address.frame,
                         .value = state->registers[step->operand]};
    if (value_is_stack_slot(&run->address) && !value_is_unknown(&spill.value) &&
        (i64)spill.offset < state->escaped_from && state->spill_count < MOST_SPILLS)
        state->spills[state->spill_count++] = spill;
}

static TrackedValue load(const RunningOperation *run, u64 beyond, u32 origin)
{
    const FlowPoint *point = run->point;
    TrackedValue address = run->address;
    address.offset += beyond;
    const DataAccess access =
        beyond ? referent_access(point, address, &(MemoryOperand){.size = sizeof(u64)})
               : run->access;
    const PointerField field =
        access.type ? pointer_field_at(point->program->types, access.type, access.offset)
                    : (PointerField){0};
    if (field.found)
        return field.found == POINTERS_AGREE ? value_pointer(field.target, origin)
                                             : value_unknown(UNKNOWN_AMBIGUOUS, origin);
    const Spill *spill = value_is_stack_slot(&address)
                             ? type_state_find_spill(run->state, address.frame, address.offset)
                             : NULL;
    if (spill)
        return spill->value;
    if (address.kind == VALUE_UNSET || (address.kind == VALUE_FRAME && run->state->is_partial))
        return (TrackedValue){.kind = VALUE_UNSET};
    const u64 entry = address.kind == VALUE_ADDRESS && !address.stride
                          ? program_got_entry(point->program, address.offset)
                          : 0;
    return entry ? (TrackedValue){.kind = VALUE_ADDRESS, .offset = entry}
                 : value_unknown(data_access_is_unknown(&access) ? access.outcome : UNKNOWN_POINTER,
                                 origin);
}

static TrackedValue result_of(const RunningOperation *run, const OperationStep *step)
{
    const TypeState *state = run->state;
    const u32 origin = origin_of_result(run->point->index, step->operand);
    const TrackedValue left = register_value(state, step->sum.base),
                       right = register_value(state, step->sum.index);
    switch ((OperationStepKind)step->kind) {
    case STEP_SET:
        return evaluate(state, &step->sum, origin);
    case STEP_SET_WORD:
        return value_narrow(evaluate(state, &step->sum, origin), origin);
    case STEP_LOAD:
        return load(run, step->sum.constant, origin);
    case STEP_CHOOSE:
        return value_join(run->point, left, right, false, origin);
    case STEP_MASK:
        return value_mask(left, step->sum.constant, origin);
    default:
        return value_multiply(left, right, origin);
    }
}

/* Once the stack pointer is aligned, or moved by alloca, offsets count from where it then is. */
static void set_register(const RunningOperation *run, u8 number, TrackedValue value)
{
    TypeState *state = run->state;
    TrackedValue *old = &state->registers[number];
    if (number == run->point->program->arch->sp && value.kind && !value_is_stack_slot(&value))
        value = (TrackedValue){
            .kind = VALUE_FRAME, .frame = run->point->index + 1, .offset = old->offset};
    if (value.kind == VALUE_FRAME && !flow_point_is_frame_register(run->point, number)) {
        state->escaped_from = MIN(state->escaped_from, (i64)value.offset);
        type_state_forget_spills(state, NULL, 0);
    }
    *old = value;
}

static const TypeLayout *result_type(const RunningOperation *run)
{
    const FlowPoint *point = run->point;
    TypeReader *types = point->program->types;
    const TrackedValue through = register_value(run->state, run->operation->callee);
    Dwarf_Die callee = point->variables->callees[point->index];
    if (callee.addr)
        return type_reader_type_of(types, &callee);
    return through.kind == VALUE_POINTER && through.type->kind == TYPE_FUNCTION
               ? type_reader_target(types, through.type)
               : NULL;
}

/* A call changes other registers too, but then the code does not use them again before it sets
 * them. Leaving them is right where the compiler knows that the callee does. */
static void return_from_call(const RunningOperation *run)
{
    const TypeLayout *result = result_type(run);
    const u32 origin = origin_of_result(run->point->index, 0);
    run->state->registers[0] =
        result && result->kind == TYPE_POINTER
            ? value_pointer(type_reader_target(run->point->program->types, result), origin)
            : value_unknown(UNKNOWN_POINTER, origin);
    run->state->registers[1] = value_unknown(UNKNOWN_POINTER, origin + 1);
}

static DataAccess describe_access(const RunningOperation *run)
{
    static const u8 outcomes[] = {[MEMORY_NONE] = UNTYPED_NO_ACCESS,
                                  [MEMORY_PUSH_OR_POP] = UNTYPED_STACK_OPERATION,
                                  [MEMORY_CANARY] = UNTYPED_STACK_CANARY,
                                  [MEMORY_THREAD_LOCAL] = UNKNOWN_THREAD_LOCAL,
                                  [MEMORY_COMPUTED] = UNKNOWN_OFFSET};
    const MemoryOperand *memory = &run->operation->memory;
    DataAccess access = memory->kind == MEMORY_DATA
                            ? referent_access(run->point, run->address, memory)
                            : (DataAccess){.outcome = outcomes[memory->kind]};
    access.mnemonic = memory->kind ? run->operation->mnemonic : NULL;
    access.size = memory->size;
    return access;
}

DataAccess type_transfer_run(TypeState *state, const FlowPoint *point,
                             const MachineOperation *operation)
{
    RunningOperation run = {.state = state, .point = point, .operation = operation};
    const MemoryOperand *memory = &operation->memory;
    for (const RegisterVariable *each = point->variables->in_registers[point->index]; each;
         each = each->next)
        type_state_declare(state, point, each);
    if (memory->kind == MEMORY_DATA || memory->kind == MEMORY_PUSH_OR_POP)
        run.address =
            evaluate(state, &memory->address, origin_of_result(point->index, OPERATION_REGISTERS));
    if (run.address.kind == VALUE_POINTER)
        run.address.type = type_reader_complete(point->program->types, run.address.type);
    run.access = describe_access(&run);
    if (memory->writes && value_is_stack_slot(&run.address))
        type_state_forget_spills(state, &run.address, memory->size);
    for (u64 left = operation->written; left; left &= left - 1) {
        const u8 number = (u8)__builtin_ctzll(left);
        set_register(&run, number,
                     value_unknown(UNKNOWN_POINTER, origin_of_result(point->index, number)));
    }
    for (const OperationStep *step = operation->steps;
         step < operation->steps + operation->step_count; step++) {
        if (step->kind == STEP_STORE)
            store(&run, step);
        else
            set_register(&run, step->operand, result_of(&run, step));
    }
    if (operation->control == CONTROL_CALL)
        return_from_call(&run);
    return run.access;
}
