/* What the kernel allocated from slabs and pages, by call site and by address. */
#pragma once

#include "base/key_list.h"
#include "fields/filter.h"
#include "profile/call_sites.h"

typedef enum {
    KMEM_BYTES,
    KMEM_HITS,
    KMEM_LIVE_BYTES,    /* not seen to be freed */
    KMEM_PING_PONG,     /* frees on another CPU than the allocation's */
    KMEM_FRAGMENTATION, /* in millionths of the bytes */
    KMEM_ORDER,
    KMEM_MIGRATE_TYPE,
    KMEM_FLAGS,
    KMEM_ADDRESS, /* for a page, its frame number */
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
} AllocationTotal;

enum { MOST_ORDERS = 20, MIGRATE_TYPES = 5 };

/* The results for the slab allocator, or for the page allocator. */
typedef struct {
    bool is_of_pages, is_recorded;
    InternTable *sites, *addresses; /* KmemRows */
    AllocationTotal allocated, freed, failed;
    AllocationTotal unmatched_frees; /* whose allocation was not seen; for slabs, without bytes */
    u64 requested;
    u64 on_other_nodes;
    u64 by_order[MOST_ORDERS][MIGRATE_TYPES];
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

/* The allocator's KmemRows by site or by address, sorted by `order` and then by its usual keys.
 * `only_live` leaves out the rows whose memory was all freed. */
GPtrArray *allocator_rows(const Allocator *allocator, bool by_address, KeyList order,
                          bool only_live);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Allocations, allocations_clear)
