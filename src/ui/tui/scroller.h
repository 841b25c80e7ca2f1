/* A cursor in a list of lines, and the part of the list that is in sight. */
#pragma once

#include "ui/tui/screen/screen.h"

typedef struct {
    int count, height;
    int cursor, top;
    int left;        /* in columns */
    bool is_passive; /* there is no cursor, and keys scroll the text */
} Scroller;

typedef void LineWriter(const void *context, int index, StyledLine *line);

/* False if the key is not a movement key. */
bool scroller_take_key(Scroller *scroller, Key key);
/* Moves the cursor, and puts it in the middle if it was out of sight. */
void scroller_jump(Scroller *scroller, int index);

void scroller_draw(Scroller *scroller, Screen *screen, Area area, LineWriter *write,
                   const void *context);
