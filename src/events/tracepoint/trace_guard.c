#include "events/tracepoint/trace_guard.h"

#include <traceevent/event-parse.h>

typedef struct {
    const TraceExpression *value;
    bool is_divisor; /* otherwise it is a length or an index */
} Guard;

static bool add_guard(const TraceCompiler *compiler, const struct tep_print_arg *argument,
                      bool is_divisor, GArray *guards)
{
    Guard guard = {.value = trace_compile_number(compiler, argument), .is_divisor = is_divisor};
    g_array_append_val(guards, guard);
    return guard.value;
}

static bool walk(const TraceCompiler *compiler, const struct tep_print_arg *argument,
                 GArray *guards);

static bool walk_list(const TraceCompiler *compiler, const struct tep_print_arg *list,
                      GArray *guards)
{
    for (; list; list = list->next)
        if (!walk(compiler, list, guards))
            return false;
    return true;
}

static bool walk_operator(const TraceCompiler *compiler, const struct tep_print_arg_op *op,
                          GArray *guards)
{
    bool divides = str_equal(op->op, "/") || str_equal(op->op, "%");
    if ((divides || str_equal(op->op, "[")) && !add_guard(compiler, op->right, divides, guards))
        return false;
    return walk(compiler, op->left, guards) && walk(compiler, op->right, guards);
}

static bool walk(const TraceCompiler *compiler, const struct tep_print_arg *argument,
                 GArray *guards)
{
    switch (argument ? argument->type : TEP_PRINT_NULL) {
    case TEP_PRINT_OP:
        return walk_operator(compiler, &argument->op, guards);
    case TEP_PRINT_HEX:
    case TEP_PRINT_HEX_STR:
        return add_guard(compiler, argument->hex.size, false, guards) &&
               walk(compiler, argument->hex.size, guards);
    case TEP_PRINT_INT_ARRAY:
        return add_guard(compiler, argument->int_array.count, false, guards) &&
               walk(compiler, argument->int_array.count, guards) &&
               walk(compiler, argument->int_array.el_size, guards);
    case TEP_PRINT_TYPE:
        return walk(compiler, argument->typecast.item, guards);
    case TEP_PRINT_FLAGS:
        return walk(compiler, argument->flags.field, guards);
    case TEP_PRINT_SYMBOL:
        return walk(compiler, argument->symbol.field, guards);
    case TEP_PRINT_FUNC:
        return walk_list(compiler, argument->func.args, guards);
    default:
        return true;
    }
}

GArray *trace_guards_compile(const TraceCompiler *compiler)
{
    g_autoptr(GArray) guards = ARRAY_OF(Guard);
    /* Where it could not parse the print format, the library prints only the fields. */
    bool is_parsed = !(compiler->event->flags & TEP_EVENT_FL_FAILED);
    return !is_parsed || walk_list(compiler, compiler->event->print_fmt.args, guards)
               ? g_steal_pointer(&guards)
               : NULL;
}

bool trace_guards_pass(const GArray *guards, Bytes raw)
{
    FOR_EACH(Guard, guard, guards) {
        u64 value = trace_evaluate_number(guard->value, raw);
        /* The library may see only the low bytes of a divisor. */
        if (guard->is_divisor ? !(u32)value : value > raw.size)
            return false;
    }
    return true;
}
