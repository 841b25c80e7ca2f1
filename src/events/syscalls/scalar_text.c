#include "events/syscalls/scalar_text.h"

#include "base/text.h"

#include <arpa/inet.h>

void bytes_write_escaped(Bytes bytes, const char *also_escaped, GString *out)
{
    static const char plain[] = "\"\\\f\n\r\t\v", escaped[] = "\"\\fnrtv";
    for (size_t i = 0; i < bytes.size; i++) {
        const u8 byte = bytes.data[i], next = i + 1 < bytes.size ? bytes.data[i + 1] : 0;
        const char *known = byte ? strchr(plain, byte) : NULL;
        if (!known && g_ascii_isprint(byte) && !strchr(also_escaped, byte)) {
            text_char(out, (char)byte);
            continue;
        }
        text_char(out, '\\');
        if (known) {
            text_char(out, escaped[known - plain]);
            continue;
        }
        for (int shift = 6; shift >= 0; shift -= 3)
            if (byte >> shift || !shift || (next >= '0' && next <= '7'))
                text_char(out, (char)('0' + (byte >> shift & 7)));
    }
}

void bytes_write_quoted(Bytes bytes, GString *out)
{
    text_char(out, '"');
    bytes_write_escaped(bytes, "", out);
    text_char(out, '"');
}

static Bytes up_to_nul(Bytes bytes)
{
    return bytes_of(bytes.data, bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0);
}

static void write_ipv4(Cursor *address, GString *out)
{
    const u16 port = cursor_u16(address);
    const u32 host = cursor_u32(address);
    g_string_append_printf(out, ", sin_port=htons(%u), sin_addr=inet_addr(\"%u.%u.%u.%u\")", port,
                           host >> 24, host >> 16 & 0xff, host >> 8 & 0xff, host & 0xff);
}

static void write_ipv6(Cursor *address, bool swap, GString *out)
{
    const u16 port = cursor_u16(address);
    const u32 flow = cursor_u32(address);
    struct in6_addr host;
    char text[INET6_ADDRSTRLEN];
    for (size_t i = 0; i < sizeof host; i++)
        host.s6_addr[i] = cursor_u8(address);
    g_string_append_printf(
        out,
        ", sin6_port=htons(%u), sin6_flowinfo=htonl(%u), inet_pton(AF_INET6, \"%s\", &sin6_addr)",
        port, flow, inet_ntop(AF_INET6, &host, text, sizeof text));
    address->swap = swap;
    if (cursor_left(address) >= sizeof(u32))
        g_string_append_printf(out, ", sin6_scope_id=%u", cursor_u32(address));
}

static void write_socket_address(const DataType *type, Bytes bytes, bool swap, GString *out)
{
    enum { IPV4_SIZE = 6, IPV6_SIZE = 22, NETLINK_SIZE = 10 };
    if (bytes.size < sizeof(u16))
        return bytes_write_quoted(bytes, out);
    const u16 family = load_u16(bytes.data, swap);
    const Bytes rest = bytes_slice(bytes, sizeof family, bytes.size - sizeof family);
    Cursor address = cursor_over(rest, !HOST_IS_BIG_ENDIAN); /* in the network's order */
    text_add(out, "{sa_family=");
    if (family == AF_UNIX)
        text_add(out, "AF_UNIX");
    else
        constant_set_write(type->constants, family, true, out);
    if (family == AF_INET && rest.size >= IPV4_SIZE) {
        write_ipv4(&address, out);
    } else if (family == AF_INET6 && rest.size >= IPV6_SIZE) {
        write_ipv6(&address, swap, out);
    } else if (family == AF_NETLINK && rest.size >= NETLINK_SIZE) {
        g_string_append_printf(out, ", nl_pid=%d, nl_groups=%#08x",
                               (i32)load_u32(rest.data + 2, swap), load_u32(rest.data + 6, swap));
    } else if (family == AF_UNIX && rest.size) {
        const bool is_abstract = !rest.data[0];
        text_add(out, is_abstract ? ", sun_path=@" : ", sun_path=");
        bytes_write_quoted(is_abstract ? bytes_of(rest.data + 1, rest.size - 1) : up_to_nul(rest),
                           out);
    } else if (rest.size) {
        text_add(out, ", sa_data=");
        bytes_write_quoted(rest, out);
    }
    text_char(out, '}');
}

/* The kernel's sets are arrays of words, with the lowest numbers first. */
static bool set_has(Bytes set, size_t number, const ValueStyle *style)
{
    const size_t size = style->word_size, bits = 8 * size;
    return load_unsigned(set.data + number / bits * size, size, style->swap) >> number % bits & 1;
}

static void write_signal(const DataType *type, u32 number, GString *out)
{
    enum { FIRST_REAL_TIME = 32 };
    if (number < FIRST_REAL_TIME)
        constant_set_write(type->constants, number, false, out);
    else
        g_string_append_printf(out, number == FIRST_REAL_TIME ? "RTMIN" : "RT_%u",
                               number - FIRST_REAL_TIME);
}

/* A set of signals that is mostly full is written as "~" and the others. */
static void write_set(const DataType *type, Bytes set, const ValueStyle *style, GString *out)
{
    const bool has_signals = type->kind == DATA_SIGNAL_SET;
    const bool is_inverted =
        has_signals && __builtin_popcountll(load_u64(set.data, false)) >= 64 * 2 / 3;
    text_add(out, is_inverted ? "~[" : "[");
    const size_t start = out->len;
    for (u32 number = 0; number < 8 * set.size; number++) {
        if (set_has(set, number, style) == is_inverted)
            continue;
        text_add(out, out->len > start ? " " : "");
        if (has_signals && !style->shows_numbers)
            write_signal(type, number + 1, out);
        else
            text_unsigned(out, number + has_signals, 0);
    }
    text_char(out, ']');
}

static void write_wait_status(const DataType *type, u32 status, GString *out)
{
    enum { SIGNAL = 0x7f, STOPPED = 0x7f, DUMPED_CORE = 0x80, CONTINUED = 0xffff };
    if (status > CONTINUED) /* an event of ptrace */
        return g_string_append_printf(out, "%#x", status);
    if (status == CONTINUED)
        return text_add(out, "{WIFCONTINUED(s)}");
    if (!(status & SIGNAL))
        return g_string_append_printf(out, "{WIFEXITED(s) && WEXITSTATUS(s) == %u}", status >> 8);
    const bool is_stopped = (status & SIGNAL) == STOPPED;
    text_add(out, is_stopped ? "{WIFSTOPPED(s) && WSTOPSIG(s) == "
                             : "{WIFSIGNALED(s) && WTERMSIG(s) == ");
    constant_set_write(type->constants, is_stopped ? status >> 8 : status & SIGNAL, true, out);
    text_add(out, status & DUMPED_CORE ? " && WCOREDUMP(s)}" : "}");
}

static void write_limit(u64 limit, u32 size, GString *out)
{
    if (limit == narrow(UINT64_MAX, 8 * size, false))
        return text_add(out, size == sizeof(u64) ? "RLIM64_INFINITY" : "RLIM_INFINITY");
    const bool is_round = limit > 1024 && limit % 1024 == 0;
    text_unsigned(out, is_round ? limit / 1024 : limit, 0);
    text_add(out, is_round ? "*1024" : "");
}

static void write_number(const DataType *type, u64 value, const ValueStyle *style, GString *out)
{
    enum { PERMISSIONS = 0777 };
    const DataKind kind =
        style->shows_numbers && type->kind >= DATA_CONSTANTS ? DATA_UNSIGNED : type->kind;
    if (kind == DATA_HANDLER && value <= 1)
        return text_add(out, value ? "SIG_IGN" : "SIG_DFL");
    switch (kind) {
    case DATA_SIGNED:
        return text_signed(out, (i64)sign_extend(value, 8 * type->size), 0);
    case DATA_UNSIGNED:
        return text_unsigned(out, value, 0);
    case DATA_NANOSECONDS: /* to a 32-bit program, the high half is padding */
        return text_signed(out, (i64)narrow(value, 8 * style->word_size, true), 0);
    case DATA_CONSTANTS:
        return constant_set_write(type->constants, value, true, out);
    case DATA_FILE_MODE:
        constant_set_write(type->constants, value & ~(u64)PERMISSIONS, true, out);
        return g_string_append_printf(out, "|%#03o", (u32)value & PERMISSIONS);
    case DATA_LIMIT:
        return write_limit(value, type->size, out);
    case DATA_WAIT_STATUS:
        return write_wait_status(type, (u32)value, out);
    default:
        return g_string_append_printf(out, "%#" PRIx64, value);
    }
}

void scalar_write(const DataType *type, Bytes bytes, const ValueStyle *style, GString *out)
{
    switch (type->kind) {
    case DATA_SIGNAL_SET:
    case DATA_FD_SET:
        return write_set(type, bytes, style, out);
    case DATA_NAME:
    case DATA_STRING:
        return bytes_write_quoted(up_to_nul(bytes), out);
    case DATA_SOCKET_ADDRESS:
        return write_socket_address(type, bytes, style->swap, out);
    case DATA_SOCKET_OPTION:
        if (bytes.size != sizeof(i32))
            return bytes_write_quoted(bytes, out);
        return g_string_append_printf(out, "[%d]", (i32)load_u32(bytes.data, style->swap));
    default:
        return write_number(type, load_unsigned(bytes.data, type->size, style->swap), style, out);
    }
}
