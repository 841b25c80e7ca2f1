/* The keyboard of a command that prints text, and runs until it is told to stop. */
#pragma once

#include "base/types.h"

#include <termios.h>

typedef struct {
    bool is_open; /* standard input is a terminal, and we are its foreground job */
    struct termios before;
} Keyboard;

void keyboard_open(Keyboard *keyboard);
void keyboard_close(Keyboard *keyboard);

/* Waits so long for a byte. 0 if none comes. */
char keyboard_read(const Keyboard *keyboard, int milliseconds);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keyboard, keyboard_close)
