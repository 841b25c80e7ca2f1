#include "ui/tui/scroller.h"

enum { SIDE_STEP = 16 };

static void move_by(Scroller *scroller, int cursor_step, int top_step)
{
    const int last_top = MAX(scroller->count - scroller->height, 0);
    scroller->top =
        CLAMP(scroller->top + (scroller->is_passive ? cursor_step : top_step), 0, last_top);
    if (scroller->is_passive)
        return;
    scroller->cursor = CLAMP(scroller->cursor + cursor_step, 0, MAX(scroller->count - 1, 0));
    scroller->top =
        CLAMP(scroller->top, scroller->cursor - MAX(scroller->height - 1, 0), scroller->cursor);
}

bool scroller_take_key(Scroller *scroller, Key key)
{
    const int page = MAX(scroller->height - 1, 1);
    if (key == PRESS_UP || key == PRESS_DOWN)
        move_by(scroller, key == PRESS_UP ? -1 : 1, 0);
    else if (key == PRESS_PAGE_UP)
        move_by(scroller, -page, -page);
    else if (key == PRESS_PAGE_DOWN || key == ' ')
        move_by(scroller, page, page);
    else if (key == PRESS_HOME || key == PRESS_END)
        move_by(scroller, key == PRESS_HOME ? -scroller->count : scroller->count, 0);
    else if (key == PRESS_LEFT || key == PRESS_RIGHT)
        scroller->left = MAX(scroller->left + (key == PRESS_LEFT ? -SIDE_STEP : SIDE_STEP), 0);
    else
        return false;
    return true;
}

void scroller_jump(Scroller *scroller, int index)
{
    scroller->cursor = index;
    if (index < scroller->top || index >= scroller->top + scroller->height)
        scroller->top = MAX(index - scroller->height / 2, 0);
}

void scroller_draw(Scroller *scroller, Screen *screen, Area area, LineWriter *write,
                   const void *context)
{
    g_auto(StyledLine) line = line_make();
    scroller->height = area.height;
    move_by(scroller, 0, 0);
    for (int row = 0; row < MIN(area.height, scroller->count - scroller->top); row++) {
        const int index = scroller->top + row;
        const bool has_cursor = index == scroller->cursor && !scroller->is_passive;
        write(context, index, line_restart(&line));
        screen_draw(screen, area, row, &line, has_cursor ? STYLE_CURSOR : STYLE_PLAIN,
                    scroller->left);
    }
}
