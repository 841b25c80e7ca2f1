#include "ui/tui/dialogs.h"

#include "ui/tui/event_loop.h"
#include "ui/tui/layout.h"
#include "ui/tui/scroller.h"

enum { CONTROL_U = 'U' - '@', BORDER = 2 /* columns, with a space */ };

char *dialog_ask(Browser *browser, const char *question)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    g_auto(StyledLine) line = line_make();
    for (;;) {
        const Area area = browser_draw(browser);
        line_add(line_restart(&line), question, STYLE_STRONG);
        line_add(&line, answer->str, STYLE_PLAIN);
        line_add(&line, " ", STYLE_CURSOR);
        screen_draw(browser->screen, area, area.height - 1, &line, STYLE_PLAIN,
                    MAX(text_width(line.text->str) - area.width, 0));
        const Key key = browser_wait_for_key(browser, true);
        if (key == PRESS_ENTER || key == PRESS_ESCAPE)
            return key == PRESS_ENTER ? g_strdup(answer->str) : NULL;
        if (key == PRESS_BACKSPACE && answer->len)
            g_string_truncate(answer,
                              (size_t)(g_utf8_prev_char(answer->str + answer->len) - answer->str));
        else if (key == CONTROL_U)
            g_string_truncate(answer, 0);
        else if (g_unichar_validate(key) && !g_unichar_iscntrl(key))
            g_string_append_unichar(answer, key);
    }
}

bool dialog_ask_search(Browser *browser, char **search_text)
{
    g_autofree char *text = dialog_ask(browser, "Search for: ");
    if (!text)
        return false;
    g_free(*search_text);
    *search_text = *text ? g_steal_pointer(&text) : NULL;
    return *search_text != NULL;
}

static void write_edge(StyledLine *line, const char *left, const char *title, const char *right,
                       int width)
{
    line_add(line, left, STYLE_PLAIN);
    if (*title)
        g_string_append_printf(line->text, "─ %s ", title);
    for (int x = text_width(line->text->str); x < width - 1; x++)
        text_add(line->text, "─");
    text_add(line->text, right);
}

/* Draws a frame in the middle of the screen, and returns its inside. */
static Area draw_box(Screen *screen, Area whole, const GPtrArray *lines, const char *title,
                     const char *footer)
{
    int width = MAX(text_width(title), text_width(footer)) + 2;
    FOR_EACH_POINTER(char, text, lines)
        width = MAX(width, text_width(text));
    Area box = {.width = MIN(width + 2 * BORDER, whole.width),
                .height = MIN((int)lines->len + 2, whole.height)};
    box.x = (whole.width - box.width) / 2;
    box.y = (whole.height - box.height) / 2;
    g_auto(StyledLine) line = line_make();
    for (int row = 0; row < box.height; row++) {
        if (row == 0)
            write_edge(&line, "┌", title, "┐", box.width);
        else if (row == box.height - 1)
            write_edge(&line, "└", footer, "┘", box.width);
        else
            g_string_printf(line.text, "│%*s│", MAX(box.width - 2, 0), "");
        screen_draw(screen, box, row, &line, STYLE_PLAIN, 0);
        line_restart(&line);
    }
    return (Area){.x = box.x + BORDER,
                  .y = box.y + 1,
                  .width = MAX(box.width - 2 * BORDER, 0),
                  .height = MAX(box.height - 2, 0)};
}

static void write_string(const void *strings, int index, StyledLine *line)
{
    text_add(line->text, ((const GPtrArray *)strings)->pdata[index]);
}

int dialog_choose(Browser *browser, const GPtrArray *choices)
{
    Scroller scroller = {.count = (int)choices->len};
    for (;;) {
        const Area inside = draw_box(browser->screen, browser_draw(browser), choices, "", "");
        scroller_draw(&scroller, browser->screen, inside, write_string, choices);
        const Key key = browser_wait_for_key(browser, true);
        if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == 'q')
            return key == PRESS_ENTER && choices->len ? scroller.cursor : -1;
        scroller_take_key(&scroller, key);
    }
}

/* Where a line must break: after the last space that fits, or inside a word if no space does. */
static const char *end_of_line(const char *text, int width)
{
    const char *at = text, *after_space = NULL;
    for (; *at && *at != '\n'; at = g_utf8_next_char(at)) {
        width -= text_char_width(at);
        if (width < 0 && at > text)
            return after_space ?: at;
        after_space = *at == ' ' ? at + 1 : after_space;
    }
    return at;
}

static GPtrArray *wrap(const char *text, int width)
{
    GPtrArray *lines = POINTERS_FREED_BY(g_free);
    while (*text) {
        const char *end = end_of_line(text, width);
        g_ptr_array_add(lines, g_strndup(text, (size_t)(end - text)));
        text = end + (*end == '\n');
    }
    return lines;
}

void dialog_show(Browser *browser, const char *title, const char *text)
{
    Scroller scroller = {.is_passive = true};
    for (Key key = PRESS_NONE; key == PRESS_NONE || scroller_take_key(&scroller, key);
         key = browser_wait_for_key(browser, true)) {
        const Area whole = browser_draw(browser);
        g_autoptr(GPtrArray) lines = wrap(text, whole.width - 2 * BORDER);
        scroller.count = (int)lines->len;
        const char *footer = scroller.count > whole.height - 2 ? "↓ for more" : "";
        scroller_draw(&scroller, browser->screen,
                      draw_box(browser->screen, whole, lines, title, footer), write_string, lines);
    }
}
