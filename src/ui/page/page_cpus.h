/* The part of a page's data that says what ran on each CPU. */
#pragma once

#include "ui/page/page_data.h"

/* `start` is the time of the page's first slot. */
void page_cpus_add(PageData *page, const GArray *slices, u64 start);
