/* What the kernel allocated from slabs and pages, by call site and by address. */
#pragma once

#include "base/key_list.h"
#include "fields/filter.h"
#include "profile/call_sites.h"

typedef enum {
    KMEM_BYTES,
    KMEM_HITS,
    KMEM_LIVE_BYTES,      /* not seen to be freed */
    KMEM_FREED_ELSEWHERE, /* on another CPU */
    KMEM_WASTE,           /* in millionths of the bytes */
    KMEM_ORDER,
    KMEM_MOBILITY,
    KMEM_FLAGS,
    KMEM_ADDRESS, /* of a page, its frame's number */
    KMEM_SITE,
    KMEM_KEYS,
    KMEM_REQUESTED = KMEM_KEYS,
    KMEM_LIVE_HITS,
    KMEM_FIGURES,
} KmemFigure;

extern const char *const kmem_key_names[KMEM_KEYS + 1];

typedef struct {
    u64 figures[KMEM_FIGURES];
    const CallSite *site; /* NULL if it is unknown; for an address, the latest */
    const char *flags;    /* of pages, as the kernel names them */
} KmemRow;

typedef struct {
    u64 count, bytes;
} Amount;

enum { MOST_ORDERS = 20, MOBILITIES = 5 };

/* Slabs, or pages. */
typedef struct {
    bool is_recorded;
    GPtrArray *by_site, *by_address; /* KmemRows */
    Amount allocated, freed, failed;
    Amount freed_only; /* of which the allocation was not seen; slabs do not tell the bytes */
    u64 requested;
    u64 on_other_nodes;
    u64 by_order[MOST_ORDERS][MOBILITIES];

    InternTable *sites, *addresses;
} Allocator;

typedef struct {
    Allocator slabs, pages;

    const Session *session;
    u64 page_size;
    GArray *nodes; /* int, by CPU; -1 if unknown */
    CallSites *sites;
    InternTable *flag_names;
    Arena arena;
} Allocations;

void allocations_read(Allocations *allocations, Session *session, const Filter *filter);
void allocations_clear(Allocations *allocations);

/* With `only_live`, drops the rows of which all was freed. */
void kmem_rows_arrange(GPtrArray *rows, const KeyList *order, bool only_live);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Allocations, allocations_clear)
