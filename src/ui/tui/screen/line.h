/* A line of text in which each byte has a style. */
#pragma once

#include "base/text.h"
#include "ui/percent_colour.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_SOURCE,
    STYLE_MATCH,
    /* As the background of a line, these override all its other styles. */
    STYLE_BAR,
    STYLE_CURSOR,
    /* A flame graph's frames, in two shades each. */
    STYLE_USER,
    STYLE_KERNEL = STYLE_USER + 2,
    STYLE_JIT = STYLE_KERNEL + 2,
    STYLE_OTHER = STYLE_JIT + 2,
    STYLE_COUNT = STYLE_OTHER + 2,
} Style;

/* Append to the text, and then paint it. What is left unpainted is plain. */
typedef struct {
    GString *text;
    GString *styles;
} StyledLine;

static inline StyledLine line_make(void)
{
    return (StyledLine){.text = g_string_new(NULL), .styles = g_string_new(NULL)};
}

static inline void line_clear(StyledLine *line)
{
    g_string_free(line->text, true);
    g_string_free(line->styles, true);
}

static inline StyledLine *line_restart(StyledLine *line)
{
    g_string_truncate(line->text, 0);
    g_string_truncate(line->styles, 0);
    return line;
}

/* Gives a style to all the text that has none yet. */
static inline void line_paint(StyledLine *line, Style style)
{
    text_repeat(line->styles, (char)style, (i64)(line->text->len - line->styles->len));
}

static inline void line_repaint(StyledLine *line, size_t start, size_t size, Style style)
{
    line_paint(line, STYLE_PLAIN);
    memset(line->styles->str + start, (int)style, size);
}

static inline void line_add(StyledLine *line, const char *text, Style style)
{
    line_paint(line, STYLE_PLAIN);
    text_add(line->text, text);
    line_paint(line, style);
}

/* Highlights each occurrence of `wanted`, which may be NULL. */
static inline void line_mark_matches(StyledLine *line, const char *wanted)
{
    for (const char *at = line->text->str; wanted && (at = strstr(at, wanted));
         at += strlen(wanted))
        line_repaint(line, (size_t)(at - line->text->str), strlen(wanted), STYLE_MATCH);
}

static inline Style style_of_share(double percent)
{
    return percent >= HOT_PERCENT ? STYLE_HOT : percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StyledLine, line_clear)
