#include "commands/top/keyboard.h"

#include <poll.h>
#include <unistd.h>

void keyboard_open(Keyboard *keyboard)
{
    keyboard->is_open = isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                        tcgetattr(STDIN_FILENO, &keyboard->before) == 0;
    if (!keyboard->is_open)
        return;
    struct termios modes = keyboard->before;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

void keyboard_close(Keyboard *keyboard)
{
    if (keyboard->is_open)
        tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->before);
}

char keyboard_read(const Keyboard *keyboard, int milliseconds)
{
    char byte = 0;
    struct pollfd wait = {keyboard->is_open ? STDIN_FILENO : -1, POLLIN};
    if (poll(&wait, 1, milliseconds) == 1 && read(STDIN_FILENO, &byte, 1) != 1)
        poll(NULL, 0, milliseconds);
    return byte;
}
