#include "commands/trace/text/call_text.h"

#include "base/text.h"
#include "events/syscalls/data_text.h"

#include <fcntl.h>
#include <linux/futex.h>

enum { WIDEST_CALL = 1000 };

void path_write_quoted(Bytes untrusted, GString *out)
{
    const char *text = (const char *)untrusted.data;
    const size_t size = untrusted.size;
    text_char(out, '"');
    for (size_t start = 0, at = 0; at <= size; at++) {
        if (at < size && text[at] != '"' && text[at] != '\\')
            continue;
        text_untrusted_bytes(out, text + start, at - start);
        text_char(out, at < size ? '\\' : '"');
        start = at;
    }
}

static void write_hex(u64 value, GString *out)
{
    text_add(out, value ? "0x" : "");
    text_hex(out, value, 0);
}

static void write_address(u64 value, GString *out)
{
    if (value)
        write_hex(value, out);
    else
        text_add(out, "NULL");
}

static void write_descriptor(i32 fd, const char *name, const LineLayout *layout, GString *out)
{
    if (fd == AT_FDCWD && !layout->shows_numbers)
        text_add(out, layout->shows_prefixes ? "AT_FDCWD" : "CWD");
    else
        text_signed(out, fd, 0);
    if (!name || !layout->shows_names)
        return;
    text_char(out, '<');
    text_untrusted(out, name);
    text_char(out, '>');
}

void call_write_argument(const Call *call, u32 index, const LineLayout *layout, GString *out)
{
    const Parameter *parameter = &call->syscall->parameters[index];
    const u64 value = call->arguments[index];
    const char *text = call->texts[index];
    switch (parameter->format) {
    case AS_FD:
        return write_descriptor((i32)value, text, layout, out);
    case AS_TEXT:
        return text ? path_write_quoted(bytes_of_string(text), out) : write_address(value, out);
    case AS_ADDRESS:
        return write_address(value, out);
    case AS_INT:
    case AS_STATUS:
        return text_signed(out, (i32)value, 0);
    case AS_UINT:
        return text_unsigned(out, (u32)value, 0);
    case AS_LONG:
        return text_signed(out, call->syscall->is_32_bit ? (i32)value : (i64)value, 0);
    case AS_WIDE:
        return text_signed(out, (i64)value, 0);
    case AS_SIZE:
        return text_unsigned(out, value, 0);
    case AS_OCTAL:
        return g_string_append_printf(out, "%#o", (u16)value);
    case AS_CONSTANTS:
        return layout->shows_numbers ? text_unsigned(out, (u32)value, 0)
                                     : constant_set_write(parameter->constants, (u32)value,
                                                          layout->shows_prefixes, out);
    default:
        return write_hex(value, out);
    }
}

/* Only the operations that can wait take a time. The others have a count there, or nothing. */
static bool is_unused_futex_time(const Call *call, u32 index)
{
    enum { OPERATION = 1, TIME = 3, COMMAND = 0x3f };
    const u64 waits = BIT(FUTEX_WAIT) | BIT(FUTEX_LOCK_PI) | BIT(FUTEX_WAIT_BITSET) |
                      BIT(FUTEX_WAIT_REQUEUE_PI) | BIT(FUTEX_LOCK_PI2);
    return index == TIME && str_equal(call->syscall->parameters[index].name, "utime") &&
           !(waits & BIT(call->arguments[OPERATION] & COMMAND));
}

static bool shows_argument(const Call *call, u32 index, const LineLayout *layout)
{
    enum { CREATES = 0x40, IS_TEMPORARY = 0x400000 };
    const Parameter *parameter = &call->syscall->parameters[index];
    /* Unless a file is to be made, its mode is whatever the register held. */
    if (str_equal(parameter->name, "mode") && call->syscall->fd_effect == FD_EFFECT_OPEN &&
        parameter[-1].constants)
        return call->arguments[index - 1] & (CREATES | IS_TEMPORARY);
    return call->arguments[index] || layout_keeps_zeros(layout) || parameter->format == AS_FD ||
           parameter->format == AS_STATUS ||
           (parameter->constants && constant_set_names_zero(parameter->constants));
}

/* Arguments of zero are left out, unless zero has a name. */
static void write_name_and_arguments(const Call *call, const CallData *data,
                                     const LineLayout *layout, GString *out)
{
    text_add(out, call->syscall->name);
    text_char(out, '(');
    const size_t start = out->len;
    for (u32 i = 0; call->start && i < call->syscall->parameter_count; i++) {
        if (!shows_argument(call, i, layout))
            continue;
        text_add(out, out->len > start ? ", " : "");
        if (layout->shows_names) {
            text_add(out, call->syscall->parameters[i].name);
            text_add(out, ": ");
        }
        if (!layout->shows_contents || is_unused_futex_time(call, i) ||
            !call_data_write(data, i, out))
            call_write_argument(call, i, layout, out);
    }
    text_char(out, ')');
}

static void write_result(const Call *call, GString *out)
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

void call_write(const Tracee *tracee, const LineLayout *layout, bool swap, GString *out)
{
    const Call *call = &tracee->call;
    const CallData data = {
        .syscall = call->syscall,
        .arguments = call->arguments,
        .memory = &tracee->memory,
        .has_ended = call->end,
        .result = call->result,
        .style = {.swap = swap,
                  .word_size = call->syscall->is_32_bit ? sizeof(u32) : sizeof(u64),
                  .shows_numbers = layout->shows_numbers},
        .omits_member_names = !layout->shows_names && layout->shows_numbers,
        .omits_quotes = !layout->shows_names};
    const size_t start = out->len;
    text_add(out, call->start ? "" : " ... [continued]: ");
    write_name_and_arguments(call, &data, layout, out);
    text_repeat(out, ' ', (i64)MIN(layout->call_width, WIDEST_CALL) - (i64)(out->len - start));
    text_add(out, call->end ? " = " : call->syscall->never_returns ? " = ?" : " ...");
    if (call->end)
        write_result(call, out);
}
