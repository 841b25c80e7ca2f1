/* The channel of --control, on which another program sends commands and reads acknowledgements. */
#pragma once

#include "base/types.h"

/* Each is -1 if there is none. */
typedef struct {
    int commands, acks;
} Control;

/* "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
bool control_open(Control *control, const char *text, GError **error);
void control_close(Control *control);

/* Executes and acknowledges each command that has arrived. Call it once poll has reported some. */
void control_read(Control *control, void (*execute)(void *context, char *command), void *context);
