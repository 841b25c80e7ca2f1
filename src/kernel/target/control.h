/* The channel of --control, through which another program gives orders and hears that they are
 * done. */
#pragma once

#include "base/types.h"

/* Each is -1 if there is none. */
typedef struct {
    int orders, replies;
} Control;

/* "fifo:ORDERS[,REPLIES]" or "fd:ORDERS[,REPLIES]". */
bool control_open(Control *control, const char *text, GError **error);
void control_close(Control *control);

/* The orders that have come, once poll has said that there are some. */
GStrv control_read(Control *control);
void control_acknowledge(const Control *control);
