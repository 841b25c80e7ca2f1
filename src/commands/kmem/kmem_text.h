/* The tables and summaries of `kmem stat`. */
#pragma once

#include "commands/kmem/allocations.h"

typedef struct {
    bool is_shown;
    KeyList order;
    u64 most_rows; /* 0: all */
} KmemTable;

typedef struct {
    bool shows_slabs, shows_pages;
    KmemTable by_site, by_address;
    bool only_live, shows_addresses, is_json;
} KmemLayout;

/* It sorts the rows. */
void kmem_text_write(Allocations *allocations, const KmemLayout *layout, GString *out);
