/* The annotated code that a page has for its hottest functions. */
#pragma once

#include "profile/annotation/annotation.h"
#include "ui/page/page_data.h"

typedef struct {
    const Histogram *histogram;
    const Table *table;
} PageView;

/* `views` are the page's, in order. */
void page_listings_add(PageData *page, const GArray *views, const AnnotationOptions *options);
