/* Telling the refinery when the events are turned on and off, so that waits are measured only
 * between. */
#pragma once

#include "capture/tap.h"

/* Leaves the tap notes of the last turn. `clock` is the recording's. */
void turns_note(Tap *tap, i32 clock);
