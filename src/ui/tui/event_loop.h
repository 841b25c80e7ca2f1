/* Waits for keys, and meanwhile keeps up with a live profile. */
#pragma once

#include "ui/tui/view.h"

/* An empty live profile is refreshed this soon, so that the first samples appear at once. */
#define FIRST_REFRESH (250 * NS_PER_MS)

/* Reads a live profile's new samples, and refreshes it if that is due. With `is_frozen` it discards
 * them. True if the screen is now out of date. */
bool browser_poll_live(Browser *browser, bool is_frozen);

/* Shows what was drawn. Returns PRESS_NONE only when the screen is out of date. */
Key browser_wait_for_key(Browser *browser, bool is_frozen);
