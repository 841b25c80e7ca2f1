/* The terminal browser, over a recording or a live profile. */
#pragma once

#include "ui/tui/browser_options.h"

/* Returns when the user leaves. */
bool browser_run(const BrowserOptions *options, GError **error);
