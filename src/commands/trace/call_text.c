#include "commands/trace/call_text.h"

#include "base/text.h"

#include <fcntl.h>

void quoted_write(const char *untrusted, size_t size, GString *out)
{
    text_char(out, '"');
    for (size_t start = 0, at = 0; at <= size; at++) {
        if (at < size && untrusted[at] != '"' && untrusted[at] != '\\')
            continue;
        text_untrusted_bytes(out, untrusted + start, at - start);
        text_char(out, at < size ? '\\' : '"');
        start = at;
    }
}

static void write_hex(u64 value, GString *out)
{
    text_add(out, "0x");
    text_hex(out, value, 0);
}

static void write_descriptor(i32 fd, const char *name, GString *out)
{
    if (fd == AT_FDCWD)
        text_add(out, "CWD");
    else
        text_signed(out, fd, 0);
    if (!name)
        return;
    text_char(out, '<');
    text_untrusted(out, name);
    text_char(out, '>');
}

static void write_argument(const Call *call, u32 index, GString *out)
{
    const Parameter *parameter = &call->syscall->parameters[index];
    const u64 value = call->arguments[index];
    const char *text = call->texts[index];
    switch (parameter->format) {
    case AS_FD:
        return write_descriptor((i32)value, text, out);
    case AS_TEXT:
        return text ? quoted_write(text, strlen(text), out) : write_hex(value, out);
    case AS_INT:
    case AS_STATUS:
        return text_signed(out, (i32)value, 0);
    case AS_UINT:
        return text_unsigned(out, (u32)value, 0);
    case AS_LONG:
    case AS_WIDE:
        return text_signed(out, call->syscall->is_32_bit ? (i32)value : (i64)value, 0);
    case AS_SIZE:
        return text_unsigned(out, value, 0);
    case AS_OCTAL:
        return g_string_append_printf(out, "%#o", (u16)value);
    case AS_CONSTANTS:
        return constant_set_write(parameter->constants, (u32)value, out);
    default:
        return write_hex(value, out);
    }
}

static bool shows_argument(const Call *call, u32 index)
{
    enum { CREATES = 0x40, IS_TEMPORARY = 0x400000 };
    const Parameter *parameter = &call->syscall->parameters[index];
    /* Unless a file is to be made, its mode is whatever the register held. */
    if (parameter->format == AS_OCTAL && call->syscall->fd_effect == FD_EFFECT_OPEN &&
        parameter[-1].constants)
        return call->arguments[index - 1] & (CREATES | IS_TEMPORARY);
    return call->arguments[index] || parameter->format == AS_FD || parameter->format == AS_STATUS ||
           (parameter->constants && constant_set_names_zero(parameter->constants));
}

void call_write(const Call *call, GString *out)
{
    text_add(out, call->syscall->name);
    text_char(out, '(');
    const size_t start = out->len;
    for (u32 i = 0; call->start && i < call->syscall->parameter_count; i++) {
        if (!shows_argument(call, i))
            continue;
        text_add(out, out->len > start ? ", " : "");
        text_add(out, call->syscall->parameters[i].name);
        text_add(out, ": ");
        write_argument(call, i, out);
    }
    text_char(out, ')');
}

void call_write_result(const Call *call, GString *out)
{
    const Syscall *syscall = call->syscall;
    const u32 number = call_errno(call);
    const char *name = number ? errno_name(number, syscall->abi) : NULL;
    if (name)
        g_string_append_printf(out, "-1 %s (%s)", name, errno_description(number, syscall->abi));
    else if (number)
        g_string_append_printf(out, "-1 (errno %u)", number);
    else if (syscall->returns_address)
        write_hex(narrow((u64)call->result, syscall->is_32_bit ? 32 : 64, false), out);
    else
        text_signed(out, call->result, 0);
}
