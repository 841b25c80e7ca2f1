/* perf's colours for a percentage: red if it is large, and green if it is middling. */
#pragma once

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/* The escape sequence before a share; or "". */
static inline const char *percent_colour(double percent)
{
    return percent >= HOT_PERCENT ? "\033[31m" : percent >= WARM_PERCENT ? "\033[32m" : "";
}
