/* The text that a viewer shows while the pointer is on a part of a timechart. */
#pragma once

#include "ui/timechart/boxes.h"

void box_write_title(const Box *box, GString *out);
void wakeup_write_title(const CpuSlice *woken, GString *out);
