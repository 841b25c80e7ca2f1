#include "base/text.h"

#include "base/cursor.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>

static inline void add_field(GString *out, const char *text, size_t size, char pad, int width)
{
    text_repeat(out, pad, width - (i64)size);
    text_bytes(out, text, size);
    text_repeat(out, ' ', -width - (i64)size);
}

static inline unsigned count_digits(u64 value, unsigned base)
{
    static const u64 powers[] = {1,
                                 10,
                                 100,
                                 1000,
                                 10000,
                                 100000,
                                 1000000,
                                 10000000,
                                 100000000,
                                 1000000000,
                                 10000000000,
                                 100000000000,
                                 1000000000000,
                                 10000000000000,
                                 100000000000000,
                                 1000000000000000,
                                 10000000000000000,
                                 100000000000000000,
                                 1000000000000000000,
                                 10000000000000000000U};
    const unsigned bits = 64 - (unsigned)__builtin_clzll(value | 1);
    if (base == 16)
        return (bits + 3) / 4;
    const unsigned at_least = bits * 1233 >> 12; /* the factor is log10(2) */
    return at_least + ((value | 1) >= powers[at_least]);
}

/* Writes in place, as copying digits that were just stored one by one stalls the processor. */
ALWAYS_INLINE void add_number(GString *out, u64 value, unsigned base, bool negative, char pad,
                              int width)
{
    enum { USUAL_PADDING = 16 };
    const size_t size = count_digits(value, base) + negative;
    const size_t field = MAX(size, (size_t)ABS(width));
    char *start = text_reserve(out, field + USUAL_PADDING);
    if (field <= USUAL_PADDING)
        memset(start, pad, USUAL_PADDING);
    else
        memset(start, pad, field);
    char *at = start + (width < 0 ? size : field);
    for (; base == 10 && value >= 100; value /= 100) {
        const unsigned pair = value % 100;
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    do
        *--at = "0123456789abcdef"[value % base];
    while (value /= base);
    if (negative)
        at[-1] = '-';
    text_commit(out, field);
}

void text_padded(GString *out, const char *text, int width)
{
    size_t size = strlen(text);
    int unseen = (int)size - text_width(text);
    add_field(out, text, size, ' ', width < 0 ? MIN(width - unseen, 0) : MAX(width + unseen, 0));
}

void text_unsigned(GString *out, u64 value, int width)
{
    add_number(out, value, 10, false, ' ', width);
}

void text_signed(GString *out, i64 value, int width)
{
    add_number(out, value < 0 ? -(u64)value : (u64)value, 10, value < 0, ' ', width);
}

void text_hex(GString *out, u64 value, int width)
{
    add_number(out, value, 16, false, ' ', width);
}

void text_zero_padded(GString *out, u64 value, int width)
{
    add_number(out, value, 10, false, '0', width);
}

void text_align(GString *out, size_t start, int width)
{
    size_t size = out->len - start;
    if ((size_t)ABS(width) <= size)
        return;
    text_repeat(out, ' ', ABS(width) - (i64)size);
    size_t added = out->len - start - size;
    if (width > 0) {
        memmove(out->str + start + added, out->str + start, size);
        memset(out->str + start, ' ', added);
    }
}

void text_decimal(GString *out, double value, int decimals)
{
    static const u64 scales[] = {1,      10,      100,      1000,      10000,
                                 100000, 1000000, 10000000, 100000000, 1000000000};
    decimals = CLAMP(decimals, 0, 9);
    /* printf is slow. Only it can round a value that is large, or that is all but halfway. */
    const double scaled = fabs(value) * (double)scales[decimals], rounded = floor(scaled + 0.5);
    if (scaled < 1e12 && fabs(scaled - rounded) < 0.499) {
        text_repeat(out, '-', signbit(value) != 0);
        text_unsigned(out, (u64)rounded / scales[decimals], 0);
        if (decimals) {
            text_char(out, '.');
            text_zero_padded(out, (u64)rounded % scales[decimals], decimals);
        }
        return;
    }
    const char format[] = {'%', '.', (char)('0' + decimals), 'f', '\0'};
    char digits[DBL_MAX_10_EXP + sizeof "-0.123456789"];
    text_add(out, g_ascii_formatd(digits, sizeof digits, format, value));
}

void text_percent(GString *out, double percent, int width)
{
    const size_t start = out->len;
    text_decimal(out, percent, 2);
    text_char(out, '%');
    text_align(out, start, MAX(width, 0));
}

void text_time(GString *out, u64 ns, int width, bool nanoseconds)
{
    text_unsigned(out, ns / NS_PER_SECOND, width);
    text_char(out, '.');
    if (nanoseconds)
        text_zero_padded(out, ns % NS_PER_SECOND, 9);
    else
        text_zero_padded(out, ns % NS_PER_SECOND / 1000, 6);
}

void text_milliseconds(GString *out, u64 ns, int width)
{
    text_unsigned(out, ns / NS_PER_MS, MAX(width - 4, 0));
    text_char(out, '.');
    text_zero_padded(out, ns % NS_PER_MS / 1000, 3);
}

void text_duration(GString *out, u64 ns)
{
    static const struct {
        double ns;
        const char *name;
    } units[] = {{3600e9, " h "}, {60e9, " m "}, {1e9, " s "}, {1e6, " ms"}, {1e3, " us"}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        /* What would round up to a whole unit is shown in that unit. */
        if ((double)ns >= units[i].ns * (1 - 5e-6)) {
            text_decimal(out, (double)ns / units[i].ns, 2);
            text_add(out, units[i].name);
            return;
        }
    }
    text_unsigned(out, ns, 0);
    text_add(out, " ns");
}

void text_duration_in_words(GString *out, u64 ns)
{
    text_duration(out, ns);
    if (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
}

static size_t plain_prefix(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && (u8)(text[length] - ' ') < 0x7f - ' ')
        length++;
    return length;
}

/* JavaScript ends a line at U+2028 and U+2029, and so speedscope would lose a stack's callers. */
static bool is_control(gunichar c)
{
    return g_unichar_iscntrl(c) || c == 0x2028 || c == 0x2029;
}

void text_untrusted_bytes(GString *out, const char *text, size_t size)
{
    while (size) {
        size_t length = plain_prefix(text, size);
        if (!length) {
            gunichar c = g_utf8_get_char_validated(text, (gssize)size);
            if (g_unichar_validate(c) && !is_control(c))
                length = (size_t)(g_utf8_next_char(text) - text);
        }
        if (length) {
            text_bytes(out, text, length);
        } else {
            g_string_append_printf(out, "\\x%02x", (u8)*text);
            length = 1;
        }
        text += length;
        size -= length;
    }
}

/* Whether each byte of a word is printable ASCII, or is in `ignored`, a mask of bytes. */
static inline bool is_plain_word(u64 word, u64 ignored)
{
    const u64 ones = UINT64_MAX / 0xff, low = word & 0x7f * ones;
    return !((word | ~(low + (0x80 - ' ') * ones) | (low + ones)) & 0x80 * ones & ~ignored);
}

void text_untrusted_field(GString *out, const char *field, size_t size)
{
    const u64 ones = UINT64_MAX / 0xff;
    char *to = text_reserve(out, size);
    for (size_t at = 0; at + sizeof(u64) <= size; at += sizeof(u64)) {
        const u64 word = load_u64((const u8 *)field + at, HOST_IS_BIG_ENDIAN);
        const u64 nuls = (word - ones) & ~word & 0x80 * ones; /* exact up to the first */
        if (!is_plain_word(word, nuls | -nuls))
            break;
        memcpy(to + at, field + at, sizeof(u64));
        if (nuls) {
            text_commit(out, at + (size_t)__builtin_ctzll(nuls) / 8);
            return;
        }
    }
    text_commit(out, 0);
    text_untrusted_bytes(out, field, strnlen(field, size));
}

void text_untrusted(GString *out, const char *text)
{
    text_untrusted_bytes(out, text, strlen(text));
}

char *text_dup_printable(const char *untrusted)
{
    GString *safe = g_string_new(NULL);
    text_untrusted(safe, untrusted);
    return g_string_free(safe, false);
}

const char *text_printable(Arena *arena, const char *untrusted)
{
    g_autofree char *safe = text_dup_printable(untrusted);
    return arena_strdup(arena, safe);
}

bool text_list_has(const char *list, const char *separator, const char *word)
{
    g_auto(GStrv) items = g_strsplit(list, separator, -1);
    return g_strv_contains((const char *const *)items, word);
}

int text_char_width(const char *at)
{
    const gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = (int)plain_prefix(text, strlen(text));
    for (text += width; *text; text = g_utf8_next_char(text))
        width += text_char_width(text);
    return width;
}

bool text_matches_any(const char *text, const char *globs)
{
    for (size_t size; (size = strcspn(globs, " ")); globs += size + (globs[size] == ' ')) {
        g_autofree char *glob = g_strndup(globs, size);
        if (fnmatch(glob, text, 0) == 0)
            return true;
    }
    return false;
}

void text_shell_word(GString *out, const char *word)
{
    g_autofree char *printable = text_dup_printable(word);
    g_autofree char *quoted = g_shell_quote(word);
    if (*word && !word[strspn(word, NAME_CHARACTERS "./+-:,@=%")])
        return text_add(out, word);
    if (str_equal(printable, word))
        return text_add(out, quoted);
    /* In $'...' the shell reads \xNN. */
    g_autoptr(GString) escaped = g_string_new(word);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    text_untrusted(g_string_append(out, "$'"), escaped->str);
    text_char(out, '\'');
}

void text_wrap(GString *out, const char *label, const char *text, int width, unsigned most_lines)
{
    const int indent = text_width(label);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int column = indent;
    text_add(out, label);
    for (char **word = words; *word; word++) {
        const int size = text_width(*word);
        if (word != words && column + 1 + size > width && most_lines > 1) {
            text_repeat(g_string_append_c(out, '\n'), ' ', column = indent);
            most_lines--;
        } else if (word != words) {
            text_char(out, ' ');
            column++;
        }
        text_add(out, *word);
        column += size;
    }
    text_char(out, '\n');
}

unsigned text_count_lines(const char *text)
{
    unsigned count = 0;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}
