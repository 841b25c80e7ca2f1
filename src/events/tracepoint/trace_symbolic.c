#include "events/tracepoint/trace_symbolic.h"

#include <traceevent/event-parse.h>

static const char *field_in(const struct tep_print_arg *arg)
{
    if (arg && arg->type == TEP_PRINT_OP)
        return field_in(arg->op.left) ?: field_in(arg->op.right);
    if (arg && arg->type == TEP_PRINT_TYPE)
        return field_in(arg->typecast.item);
    return arg && arg->type == TEP_PRINT_FIELD ? arg->field.name : NULL;
}

static void add(GArray *tables, const char *field, const char *separator,
                const struct tep_print_flag_sym *entry)
{
    if (!field)
        return;
    const TraceSymbolic table = {
        .field = field, .separator = separator, .words = ARRAY_OF(TraceSymbol)};
    for (; entry; entry = entry->next)
        if (entry->value && entry->str)
            ARRAY_ADD(TraceSymbol, table.words, .value = entry->value, .word = entry->str);
    g_array_append_val(tables, table);
}

static void collect(GArray *tables, const struct tep_print_arg *arg)
{
    if (!arg)
        return;
    if (arg->type == TEP_PRINT_FLAGS) {
        add(tables, field_in(arg->flags.field), arg->flags.delim ?: "", arg->flags.flags);
    } else if (arg->type == TEP_PRINT_SYMBOL) {
        add(tables, field_in(arg->symbol.field), NULL, arg->symbol.symbols);
    } else if (arg->type == TEP_PRINT_TYPE) {
        collect(tables, arg->typecast.item);
    } else if (arg->type == TEP_PRINT_OP) {
        collect(tables, arg->op.left);
        collect(tables, arg->op.right);
    }
}

static void table_clear(void *table)
{
    g_array_unref(((TraceSymbolic *)table)->words);
}

GArray *trace_symbolic_of(const Tracepoint *tracepoint)
{
    GArray *tables = ARRAY_OF(TraceSymbolic);
    g_array_set_clear_func(tables, table_clear);
    for (const struct tep_print_arg *arg = tracepoint->parsed ? tracepoint->parsed->print_fmt.args
                                                              : NULL;
         arg; arg = arg->next)
        collect(tables, arg);
    return tables;
}
