#include "unwind/code_paths.h"

enum { MOST_INSTRUCTIONS = 20000, LARGEST_OFFSET = 1 << 30 };

static Value register_plus(const CodePath *path, u8 number, i32 addend)
{
    const Value value = number == NO_REGISTER ? (Value){0} : path->registers[number];
    const i64 offset = (i64)value.offset + addend;
    if (addend &&
        ((value.kind != VALUE_SUM && value.kind != VALUE_CONSTANT) || ABS(offset) > LARGEST_OFFSET))
        return (Value){0};
    return (Value){.kind = value.kind, .base = value.base, .offset = (i32)offset};
}

Value path_load(const CodePath *path, Value address)
{
    if (address.kind != VALUE_SUM)
        return (Value){0};
    for (const struct Slot *slot = path->slots; slot < path->slots + path->slot_count; slot++)
        if (value_equal(slot->address, address))
            return slot->content;
    return (Value){.kind = VALUE_STORED, .base = address.base, .offset = address.offset};
}

/* A store is dropped if the slots are full. Registers are saved first, so only locals are lost. */
static void store(CodePath *path, Value address, Value content)
{
    u8 index = 0;
    while (index < path->slot_count && !value_equal(path->slots[index].address, address))
        index++;
    if (address.kind != VALUE_SUM || index == MOST_SLOTS)
        return;
    path->slots[index] = (struct Slot){.address = address, .content = content};
    path->slot_count = MAX(path->slot_count, index + 1);
}

static void forget(CodePath *path, u64 registers)
{
    for (unsigned number = 0; number < CFI_MOST_REGISTERS; number++)
        if (registers & BIT(number))
            path->registers[number] = (Value){0};
}

static Value result_of(const CodePath *path, const Move *move)
{
    if (move->kind == MOVE_CONSTANT)
        return ABS((i64)move->offset) > LARGEST_OFFSET
                   ? (Value){0}
                   : (Value){.kind = VALUE_CONSTANT, .offset = move->offset};
    if (move->kind == MOVE_ADD || move->kind == MOVE_SUBTRACT) {
        const Value other = path->registers[move->offset];
        if (other.kind != VALUE_CONSTANT)
            return (Value){0};
        return register_plus(path, move->base,
                             move->kind == MOVE_ADD ? other.offset : -other.offset);
    }
    const Value sum = register_plus(path, move->base, move->offset);
    return move->kind == MOVE_LOAD ? path_load(path, sum) : sum;
}

void path_apply(CodePath *path, const Effect *effect)
{
    for (const Move *move = effect->moves; move < effect->moves + effect->move_count; move++) {
        if (move->kind == MOVE_STORE)
            store(path, result_of(path, move), register_plus(path, move->operand, 0));
        else if (move->operand != NO_REGISTER)
            path->registers[move->operand] = result_of(path, move);
    }
    forget(path, effect->written);
}

static void pass_call(const Arch *arch, CodePath *path)
{
    const Value sp = path->registers[arch->sp];
    Value *highest = &path->highest_call;
    if (sp.kind == VALUE_SUM &&
        (!highest->kind || (sp.base == highest->base && sp.offset > highest->offset)))
        *highest = sp;
    path->has_called = true;
    path->link_is_stale = !arch->call_pushes;
    forget(path, ~(arch->callee_saved | BIT(arch->sp)));
}

static void add_pending(CodePaths *paths, CodePath *path, u64 offset, bool is_after_call)
{
    path->offset = offset;
    if (file_range_has(paths->bounds, offset))
        g_array_append_vals(paths->pending[is_after_call], path, 1);
}

void code_paths_init(CodePaths *paths, const Arch *arch, Bytes file, FileRange bounds, u64 offset,
                     bool after_call)
{
    *paths = (CodePaths){.arch = arch,
                         .file = file,
                         .bounds = bounds,
                         .pending = {ARRAY_OF(CodePath), ARRAY_OF(CodePath)},
                         .visited = g_hash_table_new(NULL, NULL),
                         .budget = MOST_INSTRUCTIONS};
    CodePath path = {0};
    for (unsigned number = 0; number < arch->register_count; number++)
        path.registers[number] = (Value){.kind = VALUE_SUM, .base = (u8)number};
    if (after_call)
        pass_call(arch, &path);
    add_pending(paths, &path, offset, false);
}

void code_paths_clear(CodePaths *paths)
{
    g_array_unref(paths->pending[0]);
    g_array_unref(paths->pending[1]);
    g_hash_table_unref(paths->visited);
}

static bool is_first_visit(CodePaths *paths, const CodePath *path)
{
    const Value sp = path->registers[paths->arch->sp];
    void *place = GSIZE_TO_POINTER(path->offset << 4 | path->condition), *earlier;
    void *summary = GUINT_TO_POINTER((u32)sp.offset << 8 | sp.base << 2 | sp.kind);
    if (!g_hash_table_lookup_extended(paths->visited, place, NULL, &earlier))
        return g_hash_table_insert(paths->visited, place, summary);
    paths->sp_varies |= !path->has_called && earlier != summary &&
                        (GPOINTER_TO_UINT(earlier) & 0xff) == (GPOINTER_TO_UINT(summary) & 0xff);
    return false;
}

/* Only a prologue saves the link register. So after a call, which cannot have returned, the path
 * has run into another function. */
static bool has_left_function(const Arch *arch, const CodePath *path, const Effect *effect)
{
    for (const Move *move = effect->moves; move < effect->moves + effect->move_count; move++)
        if (move->kind != MOVE_LOAD &&
            (move->kind == MOVE_STORE ? move->operand : move->base) == arch->return_register &&
            path->link_is_stale)
            return true;
    return false;
}

static bool take_pending(CodePaths *paths, CodePath *path)
{
    GArray *pending = paths->pending[!paths->pending[0]->len];
    if (!pending->len)
        return false;
    const guint index = pending == paths->pending[0] ? pending->len - 1 : 0;
    *path = g_array_index(pending, CodePath, index);
    g_array_remove_index(pending, index);
    return true;
}

/* False if the path has found the condition not to hold. If that is open, a new path does so. */
static bool meets_condition(CodePaths *paths, const CodePath *path, const Effect *effect)
{
    if (path->condition && (path->condition ^ effect->condition) <= 1)
        return path->condition == effect->condition;
    CodePath other = *path;
    other.condition = effect->condition ^ 1;
    add_pending(paths, &other, path->offset + effect->size, false);
    return true;
}

bool code_paths_next(CodePaths *paths, CodePath *path, Effect *effect)
{
    do {
        if (!paths->budget || !take_pending(paths, path)) {
            paths->is_partial |= !paths->budget;
            return false;
        }
        *effect = arch_effect_at(paths->arch, paths->file, path->offset);
        path->condition = effect->condition ? path->condition : UNCONDITIONAL;
    } while (has_left_function(paths->arch, path, effect) || !is_first_visit(paths, path));
    paths->budget--;
    CodePath after = *path;
    if (effect->condition && !meets_condition(paths, path, effect))
        *effect = (Effect){.size = effect->size};
    else /* An instruction with no other effect may be a comparison. */
        after.condition = effect->control == CONTROL_NEXT && (effect->move_count || effect->written)
                              ? effect->condition
                              : UNCONDITIONAL;
    effect->condition = UNCONDITIONAL;
    paths->is_partial |= !effect->size || effect->control == CONTROL_COMPUTED_JUMP;
    if (!effect->size)
        return true;
    const u8 sp = paths->arch->sp;
    if (effect->control == CONTROL_COMPUTED_JUMP &&
        (!paths->dispatch.offset ||
         path->registers[sp].offset < paths->dispatch.registers[sp].offset))
        paths->dispatch = *path;

    path_apply(&after, effect);
    paths->loses_sp |= after.registers[sp].kind != VALUE_SUM;
    after.link_is_stale &= !effect_changes(effect, paths->arch->return_register);
    if (effect->control == CONTROL_CALL)
        pass_call(paths->arch, &after);
    if (effect->control == CONTROL_BRANCH || effect->control == CONTROL_JUMP)
        add_pending(paths, &after, path->offset + (u64)effect->target, false);
    if (effect_continues(effect))
        add_pending(paths, &after, path->offset + effect->size, effect->control == CONTROL_CALL);
    return true;
}

void code_paths_resume(CodePaths *paths, u64 offset)
{
    CodePath path = paths->dispatch;
    path.has_called = false;
    add_pending(paths, &path, offset, false);
}

void code_paths_end_at_call(CodePaths *paths, const CodePath *call, const Effect *effect)
{
    if (file_range_has(paths->bounds, call->offset + effect->size))
        g_array_set_size(paths->pending[1], paths->pending[1]->len - 1);
}
