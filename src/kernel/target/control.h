/* The channel of --control, on which another program sends orders and reads acknowledgements. */
#pragma once

#include "base/types.h"

/* Each is -1 if there is none. */
typedef struct {
    int orders, replies;
} Control;

/* "fifo:ORDERS[,REPLIES]" or "fd:ORDERS[,REPLIES]". */
bool control_open(Control *control, const char *text, GError **error);
void control_close(Control *control);

/* Returns the orders that have arrived. Call it once poll has reported some. */
GStrv control_read(Control *control);
void control_acknowledge(const Control *control);
