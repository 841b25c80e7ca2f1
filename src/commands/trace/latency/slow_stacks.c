#include "commands/trace/latency/slow_stacks.h"

#include "base/intern.h"
#include "fields/own_code.h"

static GArray *name_callers(const GArray *frames, const Catalog *catalog)
{
    GArray *callers = ARRAY_OF(Caller);
    FOR_EACH(Frame, frame, frames) {
        const Location *location = frame_locate(frame, catalog);
        const Binary *binary = location->binary;
        /* A return probe has replaced this return address, and nothing beyond it is certain. */
        if (frame_equal(*frame, frame_of_cut()) || str_equal(binary->long_name, "[uprobes]"))
            return ARRAY_ADD(Caller, callers, .is_cut = true);
        for (u32 i = 0; i < location->depth; i++) {
            const Place place = {
                .frame = *frame, .location = location, .scope = location->scopes[i]};
            ARRAY_ADD(Caller, callers, .scope = place.scope, .binary = binary->short_name,
                      .owner = place_owner(&place));
        }
    }
    return callers;
}

static bool is_own(const GArray *callers, guint index)
{
    return g_array_index(callers, Caller, index).owner >= OWNER_PROGRAM;
}

/* Ends the stack at the outermost function of the program's own, or else before the start-up code.
 */
static void drop_start_up(GArray *callers)
{
    guint end = 0, own_end = 0;
    for (; end < callers->len; end++) {
        const Caller *caller = &g_array_index(callers, Caller, end);
        if (caller->owner == OWNER_STARTUP && end)
            break;
        own_end = is_own(callers, end) ? end + 1 : own_end;
    }
    g_array_set_size(callers, end < callers->len && own_end ? own_end : end);
}

static void fold(GArray *callers, guint first, guint end)
{
    Caller folded = {0};
    for (guint i = first; i < end; i++)
        folded.folded += g_array_index(callers, Caller, i).folded ?: 1;
    g_array_remove_range(callers, first + 1, end - first - 1);
    g_array_index(callers, Caller, first) = folded;
}

static void fold_recursion(GArray *callers)
{
    guint kept = 0;
    FOR_EACH(Caller, caller, callers) {
        Caller *last = kept ? &g_array_index(callers, Caller, kept - 1) : NULL;
        if (last && last->scope.symbol && last->scope.symbol == caller->scope.symbol &&
            last->scope.line == caller->scope.line)
            last->repeats = true;
        else
            g_array_index(callers, Caller, kept++) = *caller;
    }
    g_array_set_size(callers, kept);
}

/* Folds runs of library frames first, so that the program's own are in view. A run keeps its
 * innermost frame, and if there is room, the one that the program called. */
static void shorten(GArray *callers, u64 most)
{
    fold_recursion(callers);
    for (guint first = 0, end; callers->len > most && first < callers->len; first++) {
        for (end = first; end < callers->len && !is_own(callers, end);)
            end++;
        if (end == callers->len || end < first + 3)
            continue;
        const guint last = end - (end >= first + 4 && first + 4 <= most),
                    count = MIN(last - first - 1, callers->len - (guint)most + 1);
        fold(callers, last - count, last);
        first = end - count;
    }
    const bool ends_at_cut =
        callers->len == most + 1 && g_array_index(callers, Caller, most).is_cut;
    if (callers->len > most && !ends_at_cut)
        fold(callers, (guint)most - !!g_array_index(callers, Caller, most - 1).folded,
             callers->len);
}

static GString *appearance_of(const GArray *callers)
{
    GString *text = g_string_new(NULL);
    FOR_EACH(Caller, caller, callers)
        g_string_append_printf(text, "%s %s %s:%u\n",
                               caller->scope.symbol ? caller->scope.symbol->name : "",
                               caller->binary ?: "", caller->scope.file ?: "", caller->scope.line);
    return text;
}

static void slow_stack_free(SlowStack *stack)
{
    g_array_unref(stack->callers);
    g_ptr_array_unref(stack->calls);
    g_free(stack);
}

static int compare_totals(const void *a, const void *b)
{
    return COMPARE((*(const SlowStack *const *)b)->total, (*(const SlowStack *const *)a)->total);
}

GPtrArray *slow_stacks_new(const TimedFunction *function, const Catalog *catalog, u64 most_callers)
{
    GPtrArray *stacks = POINTERS_FREED_BY(slow_stack_free);
    g_autoptr(InternTable) known = intern_table_new(sizeof(SlowStack *));
    FOR_EACH(TimedCall, call, function->slowest) {
        g_autoptr(GArray) callers = name_callers(call->callers, catalog);
        drop_start_up(callers);
        if (most_callers)
            shorten(callers, most_callers);
        g_autoptr(GString) appearance = appearance_of(callers);
        SlowStack **stack = intern(known, appearance->str, appearance->len);
        if (!*stack) {
            *stack = g_new(SlowStack, 1);
            **stack = (SlowStack){.callers = g_steal_pointer(&callers), .calls = g_ptr_array_new()};
            g_ptr_array_add(stacks, *stack);
        }
        g_ptr_array_add((*stack)->calls, call);
        (*stack)->total += call->duration;
    }
    g_ptr_array_sort(stacks, compare_totals);
    return stacks;
}
