/* The view of one function's callers and callees. */
#pragma once

#include "ui/tui/view.h"

/* For the function of `place`'s scope, which may be an inlined one. The place is not kept. */
void callers_view_open(Browser *browser, const Place *place);
