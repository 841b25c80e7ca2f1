/* The call site of a lock or an allocation: the first frame outside the kernel's lock or memory
 * code. */
#pragma once

#include "engine/worker.h"

typedef struct CallSites CallSites;

/* Interned: equal frames have the same CallSite. */
typedef struct {
    const char *function; /* NULL if it is unknown */
    u64 offset;           /* into the function */
    u64 address;
    bool is_provider;
} CallSite;

/* `providers` names the lock or allocator functions, as shell patterns separated by spaces. */
CallSites *call_sites_new(const Session *session, const char *providers);
void call_sites_free(CallSites *sites);

/* The call site of a return address in the kernel. */
const CallSite *call_sites_at(CallSites *sites, Worker *worker, u64 address);

/* The CallSites of the worker's sample, from the caller outwards; empty if it has no stack. The
 * array is valid until the next call. */
const GPtrArray *call_sites_of_stack(CallSites *sites, Worker *worker);

/* "function+0x1f", or else the address. */
void call_site_write(const CallSite *site, GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallSites, call_sites_free)
