/* A profile as one web page. The page itself is in web/, and web/data.d.ts says what it is given.
 */
#pragma once

#include "analysis/annotation.h"
#include "output/terminal.h"

/* The histogram is of single events, and its profile has TIMELINE_EXTRAS. `wall` is the same
 * profile's wall-clock view, or NULL. */
void page_write(const Histogram *histogram, const Histogram *wall, const GArray *stays,
                const AnnotationOptions *options, Terminal *terminal);
