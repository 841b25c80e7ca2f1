/* Who asked for a lock, or for memory: the first frame outside the functions that provide it. */
#pragma once

#include "engine/worker.h"

typedef struct CallSites CallSites;

/* There is one for each frame. */
typedef struct {
    const char *function; /* NULL if it is unknown */
    u64 offset;           /* into the function */
    u64 address;
    bool is_provider;
} CallSite;

/* `providers` has shell patterns, with spaces between. */
CallSites *call_sites_new(const Session *session, const char *providers);
void call_sites_free(CallSites *sites);

/* Of a return address in the kernel. */
const CallSite *call_sites_at(CallSites *sites, Worker *worker, u64 address);

/* The CallSites of the sample in hand, from the caller outwards; none if it has no stack. The array
 * lasts until the next call. */
const GPtrArray *call_sites_of_stack(CallSites *sites, Worker *worker);

/* "function+0x1f", or else the address. */
void call_site_write(const CallSite *site, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallSites, call_sites_free)
