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
        piece->literal = at;
        for (; *at && *at != '%'; at++)
            if (!g_ascii_isprint(*at) || *at == '\\')
                return NULL;
        piece->literal_size = (size_t)(at - piece->literal);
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
        text_bytes(out, piece->literal, piece->literal_size);
        size_t start = out->len;
        if (piece->conversion == 's') {
            trace_evaluate_text(piece->argument, raw, out);
            text_align(out, start, piece->width);
        } else if (piece->conversion) {
            print_number(piece, trace_evaluate_number(piece->argument, raw), out);
        }
    }
}
