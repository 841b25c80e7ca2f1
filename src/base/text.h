/* Appends to a GString without a locale and without printf, which would take most of `script`'s
 * time. */
#pragma once

#include "base/arena.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Makes room for `size` more bytes. The caller writes there, and then commits what it wrote. */
static inline char *text_reserve(GString *out, size_t size)
{
    const size_t start = out->len;
    if (G_UNLIKELY(start + size >= out->allocated_len))
        g_string_set_size(out, start + size)->len = start;
    return out->str + start;
}

static inline void text_commit(GString *out, size_t size)
{
    out->str[out->len += size] = '\0';
}

/* Lengthens `out` by `size` bytes, which the caller fills. */
static inline char *text_extend(GString *out, size_t size)
{
    char *start = text_reserve(out, size);
    text_commit(out, size);
    return start;
}

/* As text_bytes, but far faster for a few. `data` must be readable for SHORT_TEXT bytes. */
enum { SHORT_TEXT = 32 };
static inline void text_short_bytes(GString *out, const void *data, size_t size)
{
    char *to = text_reserve(out, MAX(size, SHORT_TEXT));
    if (size <= SHORT_TEXT)
        memcpy(to, data, SHORT_TEXT);
    else
        memcpy(to, data, size);
    text_commit(out, size);
}

static inline void text_bytes(GString *out, const void *data, size_t size)
{
    memcpy(text_extend(out, size), data, size);
}

static inline void text_add(GString *out, const char *text)
{
    text_bytes(out, text, strlen(text));
}

static inline void text_char(GString *out, char c)
{
    *text_extend(out, 1) = c;
}

/* Does nothing for a count below one. */
static inline void text_repeat(GString *out, char c, i64 count)
{
    if (count > 0)
        memset(text_extend(out, (size_t)count), c, (size_t)count);
}

/* As in printf, a width pads with spaces on the left, and a negative one on the right. */
void text_padded(GString *out, const char *text, int width);
void text_unsigned(GString *out, u64 value, int width);
void text_signed(GString *out, i64 value, int width);
void text_hex(GString *out, u64 value, int width);
void text_zero_padded(GString *out, u64 value, int width);
/* Pads what was appended since `start`. */
void text_align(GString *out, size_t start, int width);
/* As "%.*f" in the C locale. */
void text_decimal(GString *out, double value, int decimals);
/* With two decimals and a percent sign. */
void text_percent(GString *out, double percent, int width);
/* Seconds, with six or nine decimals. */
void text_time(GString *out, u64 ns, int width, bool nanoseconds);
/* Milliseconds, with three decimals. */
void text_milliseconds(GString *out, u64 ns, int width);
/* With two decimals, in whichever unit suits. The unit is padded to two columns. */
void text_duration(GString *out, u64 ns);
/* The same without the padding, for a sentence. */
void text_duration_in_words(GString *out, u64 ns);

/* Text from a profiled program: control characters and invalid UTF-8 become \xNN. */
void text_untrusted_bytes(GString *out, const char *text, size_t size);
void text_untrusted(GString *out, const char *text);
/* For an array of `size` bytes, whose text ends at its first NUL if it has one. */
void text_untrusted_field(GString *out, const char *field, size_t size);
char *text_dup_printable(const char *untrusted);
const char *text_printable(Arena *arena, const char *untrusted);

/* An untrusted word, quoted if a shell would need that. */
void text_shell_word(GString *out, const char *word);

/* Appends `label` and the printable `text`, broken at spaces into at most `most_lines`, of which
 * the last takes whatever is left. Later lines are indented as far as the label reaches. */
void text_wrap(GString *out, const char *label, const char *text, int width, unsigned most_lines);
unsigned text_count_lines(const char *text);

/* Whether `word` is one of the items of a list such as "cpu,memory". */
bool text_list_has(const char *list, const char *separator, const char *word);

/* Whether `text` matches one of a list of globs, such as "tcp_* *_wait". */
bool text_matches_any(const char *text, const char *globs);

static inline const char *plural(u64 count)
{
    return count == 1 ? "" : "s";
}

/* The width in terminal columns of valid UTF-8 text, and of one character. */
int text_width(const char *text);
int text_char_width(const char *at);
