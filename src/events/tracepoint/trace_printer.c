#include "events/tracepoint/trace_printer.h"

#include "base/text.h"

#include <traceevent/event-parse.h>

enum { WIDEST = 1024 };

/* Literal text, then at most one conversion. */
struct TracePrinter {
    const char *literal;
    size_t literal_size;
    char conversion; /* 0 after the last literal */
    bool zero_padded;
    int width;
    unsigned bits;
    const TraceExpression *argument;
    const TracePrinter *next;
};

/* Reads what follows a '%'. */
static bool parse_conversion(const TraceCompiler *compiler, const char **at, TracePrinter *piece)
{
    const struct {
        const char *letters;
        unsigned size;
    } lengths[] = {{"hh", 1},
                   {"h", 2},
                   {"ll", 8},
                   {"L", 8},
                   {"l", compiler->long_size},
                   {"z", compiler->long_size},
                   {"", 4}};

    piece->zero_padded = **at == '0';
    char *rest = (char *)*at;
    i64 width = **at == '-' || g_ascii_isdigit(**at) ? g_ascii_strtoll(*at, &rest, 10) : 0;
    if (width < -WIDEST || width > WIDEST)
        return false;
    piece->width = (int)width;
    size_t length = 0;
    while (!g_str_has_prefix(rest, lengths[length].letters))
        length++;
    rest += strlen(lengths[length].letters);
    piece->bits = 8 * lengths[length].size;
    piece->conversion = *rest;
    *at = rest + 1;
    return *rest && strchr("diuxs", *rest);
}

const TracePrinter *trace_printer_compile(const TraceCompiler *compiler)
{
    const struct tep_print_fmt *format = &compiler->event->print_fmt;
    if (compiler->event->flags || !format->format)
        return NULL;
    const struct tep_print_arg *argument = format->args;
    TracePrinter *first = arena_new(compiler->arena, TracePrinter, 1);
    const char *at = format->format;
    for (TracePrinter *piece = first;;) {
        const char *literal = at;
        for (; *at && *at != '%'; at++)
            if (!g_ascii_isprint(*at) || *at == '\\')
                return NULL;
        piece->literal_size = (size_t)(at - literal);
        piece->literal = memcpy(arena_alloc(compiler->arena, piece->literal_size + SHORT_TEXT),
                                literal, piece->literal_size);
        if (!*at++)
            return first;
        if (!argument || !parse_conversion(compiler, &at, piece))
            return NULL;
        piece->argument = (piece->conversion == 's' ? trace_compile_text
                                                    : trace_compile_number)(compiler, argument);
        if (!piece->argument)
            return NULL;
        argument = argument->next;
        TracePrinter *next = arena_new(compiler->arena, TracePrinter, 1);
        piece->next = next;
        piece = next;
    }
}

static void print_number(const TracePrinter *piece, u64 value, GString *out)
{
    bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';
    value = narrow(value, piece->bits, is_signed);
    size_t start = out->len;
    if (is_signed)
        text_signed(out, (i64)value, piece->width);
    else
        (piece->conversion == 'x' ? text_hex : text_unsigned)(out, value, piece->width);
    if (!piece->zero_padded)
        return;
    char *digits = out->str + start, *at = digits;
    while (*at == ' ')
        *at++ = '0';
    if (*at == '-') {
        *at = '0';
        *digits = '-';
    }
}

void trace_printer_run(const TracePrinter *printer, Bytes raw, GString *out)
{
    for (const TracePrinter *piece = printer; piece; piece = piece->next) {
        text_short_bytes(out, piece->literal, piece->literal_size);
        size_t start = out->len;
        if (piece->conversion == 's') {
            trace_evaluate_text(piece->argument, raw, out);
            text_align(out, start, piece->width);
        } else if (piece->conversion) {
            print_number(piece, trace_evaluate_number(piece->argument, raw), out);
        }
    }
}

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
    return walk_list(compiler, compiler->event->print_fmt.args, guards) ? g_steal_pointer(&guards)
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
