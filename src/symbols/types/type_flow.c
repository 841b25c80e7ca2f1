#include "symbols/types/type_flow.h"

#include "symbols/elf/plt.h"
#include "symbols/types/moved_stack.h"
#include "symbols/types/type_names.h"
#include "symbols/types/type_state.h"

enum { MOST_SWEEPS = 256 };

/* A run of instructions that starts at the entry, at a jump target or after a jump. */
typedef struct {
    TypeState state; /* at its start */
    bool is_stale;
} Block;

typedef struct {
    FlowPoint point;
    const DecodedFunction *code;
    Block **blocks;      /* by their first operations; NULL until a path leads there */
    const GArray *cases; /* u32: the blocks that computed jumps lead to */
    Block *dispatch;     /* covers all computed jumps; NULL until one is met */
    DataAccess *accesses;
    u64 *depths; /* of the stack */
    bool is_stale;
    Arena arena;
} TypeFlow;

/* Optimised code says which function each call is to. Otherwise the target's own DIE does. */
static void find_callees(ProgramTypes *program, DecodedFunction *code, FunctionVariables *variables)
{
    for (u32 index = 0; index < code->operations->len; index++) {
        MachineOperation *call = decoded_function_at(code, index);
        Dwarf_Die *callee = &variables->callees[index];
        if (call->control != CONTROL_CALL)
            continue;
        if (!callee->addr && call->target && !plt_has_address(program->file, call->target))
            *callee = *(debug_info_entry_at(program->info, call->target, NULL) ?: callee);
        if (callee->addr && dwarf_hasattr_integrate(callee, DW_AT_noreturn))
            call->control = CONTROL_TRAP;
    }
}

static FlowPoint point_at(const TypeFlow *flow, u32 index, const TypeState *state)
{
    FlowPoint point = flow->point;
    point.index = index;
    point.registers = state->registers;
    return point;
}

static void join_into(TypeFlow *flow, Block **block, u32 index, const TypeState *state,
                      bool closes_loop)
{
    bool has_changed = !*block;
    if (*block) {
        const FlowPoint point = point_at(flow, index, &(*block)->state);
        has_changed = type_state_join(&(*block)->state, &point, state, closes_loop);
    } else {
        *block = arena_new(&flow->arena, Block, 1);
        (*block)->state = *state;
    }
    (*block)->is_stale |= has_changed;
    flow->is_stale |= has_changed;
}

static void flow_to(TypeFlow *flow, u32 from, u32 to, const TypeState *state)
{
    if (to != NO_OPERATION)
        join_into(flow, &flow->blocks[to], to, state, to <= from);
}

/* Paths that meet may disagree on the stack pointer, if one of them cannot really be taken. */
static void locate_frame(const TypeFlow *flow, u32 index, TypeState *state)
{
    const Arch *arch = flow->point.program->arch;
    u8 base = arch->sp;
    i64 offset = arch_cfa_at_entry(arch);
    if (!value_is_stack_slot(&state->registers[arch->sp]) &&
        (index == flow->code->entry ||
         program_cfa_at(flow->point.program, decoded_function_at(flow->code, index)->address, &base,
                        &offset)))
        state->registers[base] = (TrackedValue){.kind = VALUE_FRAME, .offset = -(u64)offset};
}

static void run_block(TypeFlow *flow, u32 index)
{
    const DecodedFunction *code = flow->code;
    TypeState state = flow->blocks[index]->state;
    flow->blocks[index]->is_stale = false;
    locate_frame(flow, index, &state);
    for (;; index++) {
        const MachineOperation *operation = decoded_function_at(code, index);
        const FlowPoint point = point_at(flow, index, &state);
        flow->depths[index] = -state.registers[point.program->arch->sp].offset;
        flow->accesses[index] = type_transfer_run(&state, &point, operation);
        flow_to(flow, index, decoded_function_target(code, index), &state);
        if (operation->control == CONTROL_COMPUTED_JUMP)
            join_into(flow, &flow->dispatch, code->operations->len, &state, true);
        if (!decoded_function_runs_on(code, index))
            return;
        if (code->is_jump_target[index + 1] || index + 1 == code->entry)
            return flow_to(flow, index, index + 1, &state);
    }
}

static bool is_unreached(const DecodedFunction *code, u32 index)
{
    if (decoded_function_at(code, index)->is_padding || index == code->entry)
        return false;
    while (index && !code->is_jump_target[index] &&
           decoded_function_at(code, index - 1)->is_padding && index - 1 != code->entry)
        index--;
    return !code->is_jump_target[index] && !(index && decoded_function_runs_on(code, index - 1));
}

static void settle(TypeFlow *flow)
{
    for (unsigned sweep = 0; flow->is_stale && sweep < MOST_SWEEPS; sweep++) {
        flow->is_stale = false;
        for (u32 index = 0; index < flow->code->operations->len; index++)
            if (flow->blocks[index] && flow->blocks[index]->is_stale)
                run_block(flow, index);
        if (!flow->dispatch || !flow->dispatch->is_stale)
            continue;
        flow->dispatch->is_stale = false;
        FOR_EACH(u32, index, flow->cases)
            flow_to(flow, *index, *index, &flow->dispatch->state);
    }
}

/* Starts a block of which nothing is known, and which tells nothing to the blocks that it joins. */
static void start_afresh(TypeFlow *flow, u32 index)
{
    flow_to(flow, index, index, &(TypeState){.escaped_from = G_MAXINT64, .is_partial = true});
}

static void start_at_entry(TypeFlow *flow)
{
    TypeState state = {.escaped_from = G_MAXINT64};
    for (u32 number = 0; number < OPERATION_REGISTERS; number++)
        state.registers[number] =
            value_unknown(UNKNOWN_POINTER, origin_of_result(flow->code->operations->len, number));
    flow_to(flow, 0, flow->code->entry, &state);
}

/* Runs the code that the entry is not known to lead to: landing pads, and the targets of asm goto.
 */
static void run_the_rest(TypeFlow *flow, const GArray *unreached)
{
    FOR_EACH(u32, index, unreached)
        if (!flow->blocks[*index])
            start_afresh(flow, *index);
    settle(flow);
    for (u32 index = 0; index < flow->code->operations->len; index++) {
        if (flow->code->is_jump_target[index] && !flow->blocks[index]) {
            start_afresh(flow, index);
            settle(flow);
        }
    }
}

/* Where no jump table is found, code that nothing leads to is taken for a switch's case. But in a
 * language with exceptions it may be a landing pad. */
DataAccess *type_flow_run(ProgramTypes *program, DebugUnit *unit, DecodedFunction *code,
                          FunctionVariables *variables)
{
    const u32 count = code->operations->len;
    g_autofree Block **blocks = g_new0(Block *, count);
    g_autofree u64 *depths = g_new0(u64, count);
    g_autoptr(GArray) unreached = ARRAY_OF(u32);
    TypeFlow flow = {.point = {.program = program, .unit = unit, .variables = variables},
                     .code = code,
                     .blocks = blocks,
                     .depths = depths,
                     .cases = !code->cases->len && die_is_in_c(debug_unit_body(unit)) ? unreached
                                                                                      : code->cases,
                     .accesses = g_new(DataAccess, count)};
    find_callees(program, code, variables);
    for (u32 index = 0; index < count; index++) {
        const bool has_access = decoded_function_at(code, index)->memory.kind;
        flow.accesses[index] =
            (DataAccess){.outcome = has_access ? UNKNOWN_POINTER : UNTYPED_NO_ACCESS};
        if (is_unreached(code, index))
            g_array_append_val(unreached, index);
    }
    start_at_entry(&flow);
    settle(&flow);
    run_the_rest(&flow, unreached);
    for (u32 index = 0; flow.is_stale && index < count; index++)
        if (flow.accesses[index].type)
            flow.accesses[index] = (DataAccess){.outcome = UNKNOWN_AMBIGUOUS};
    moved_stack_untype(&flow.point, code, depths, flow.accesses);
    arena_clear(&flow.arena);
    return flow.accesses;
}
