/* A profile as one web page. The page is in web/, and web/data.d.ts says what it is given. */
#pragma once

#include "profile/annotation/annotation.h"
#include "profile/false_sharing/false_sharing.h"
#include "ui/terminal.h"

/* Each is of the same profile, or is NULL. */
typedef struct {
    const Histogram *wall;
    const GArray *stays;
    const Sharing *sharing;
} PageExtras;

/* The histogram is of single events, and its profile has TIMELINE_EXTRAS. */
void page_write(const Histogram *histogram, const PageExtras *extras,
                const AnnotationOptions *options, Terminal *terminal);
