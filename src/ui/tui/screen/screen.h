/* The whole terminal, and its keys. The only user of ncurses. */
#pragma once

#include "ui/tui/screen/line.h"

typedef struct Screen Screen;

/* A character, or one of these. */
typedef u32 Key;
enum {
    PRESS_NONE, /* an unknown key, or the terminal was resized */
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_BACKSPACE,
    PRESS_HELP,
    PRESS_TIME_UP,
    PRESS_HANG_UP, /* the terminal has gone */
};

typedef struct {
    int x, y, width, height;
} Area;

/* The part of an area below its first rows. */
static inline Area area_below(Area area, int rows)
{
    return (Area){
        .x = area.x, .y = area.y + rows, .width = area.width, .height = MAX(area.height - rows, 0)};
}

/* Whether standard output is a terminal that can be drawn on, and has a keyboard. */
bool screen_is_usable(GError **error);
Screen *screen_open(GError **error);
void screen_close(Screen *screen);
/* Restores the terminal if a screen is open, for a program that is about to exit abruptly. */
void screen_restore_terminal(void);

/* Clears the screen for drawing, and returns its area. */
Area screen_begin(void);
/* Fills a row of an area. The line's first `skipped` columns are left out. */
void screen_draw(Screen *screen, Area area, int row, const StyledLine *line, Style base_style,
                 int skipped);
/* Has the whole screen sent again, for when something else may have written to the terminal. */
void screen_force_redraw(void);

/* Shows what was drawn, and waits for a key. A negative time is no limit. */
Key screen_read_key(Screen *screen, int milliseconds);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_close)
