#include "profile/call_sites.h"

#include "base/text.h"
#include "fields/place.h"

#include <fnmatch.h>

/* Some kernels start every tracepoint's stack with these. */
#define TRACING "perf_trace_* __traceiter_* trace_* "

struct CallSites {
    const Catalog *catalog;
    GStrv providers;
    InternTable *by_frame;
    GPtrArray *stack;
    Frame frames[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
};

CallSites *call_sites_new(const Session *session, const char *providers)
{
    g_autofree char *patterns = g_strconcat(TRACING, providers, NULL);
    CallSites *sites = g_new(CallSites, 1);
    sites->catalog = session->catalog;
    sites->providers = g_strsplit(patterns, " ", -1);
    sites->by_frame = intern_table_new(sizeof(CallSite));
    sites->stack = g_ptr_array_new();
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    return sites;
}

void call_sites_free(CallSites *sites)
{
    g_strfreev(sites->providers);
    intern_table_free(sites->by_frame);
    g_ptr_array_unref(sites->stack);
    g_free(sites);
}

static bool is_provider(const CallSites *sites, const char *function)
{
    g_autofree char *uncloned = g_strndup(function, strcspn(function, "."));
    for (char **pattern = sites->providers; *pattern; pattern++)
        if (fnmatch(*pattern, uncloned, 0) == 0)
            return true;
    return false;
}

static CallSite *site_of(CallSites *sites, Frame frame, u64 address)
{
    CallSite *site = intern(sites->by_frame, &frame, sizeof frame);
    if (G_LIKELY(site->address))
        return site;
    const Location *location = frame_locate(&frame, sites->catalog);
    const Symbol *function = location_function(location);
    site->address = address;
    if (function)
        *site = (CallSite){.function = function->name,
                           .offset =
                               place_symbol_offset(&(Place){.frame = frame, .location = location}),
                           .address = address,
                           .is_provider = is_provider(sites, function->name)};
    return site;
}

const CallSite *call_sites_at(CallSites *sites, Worker *worker, u64 address)
{
    return site_of(
        sites,
        locator_frame(&worker->stacks.locator, PERF_RECORD_MISC_KERNEL, address, FRAME_RETURN),
        address);
}

const GPtrArray *call_sites_of_stack(CallSites *sites, Worker *worker)
{
    g_ptr_array_set_size(sites->stack, 0);
    if (!attr_has_stacks(&worker->event->attr))
        return sites->stack;
    const Stack stack = worker_stack(worker, sites->frames, sites->addresses);
    for (u32 i = 0; i < stack.depth; i++) {
        CallSite *site = site_of(sites, stack.frames[i], stack.addresses[i]);
        if (sites->stack->len || !site->is_provider)
            g_ptr_array_add(sites->stack, site);
    }
    return sites->stack;
}

void call_site_write(const CallSite *site, GString *out)
{
    if (site && site->function)
        g_string_append_printf(out, "%s+0x%" PRIx64, site->function, site->offset);
    else if (site)
        g_string_append_printf(out, "0x%" PRIx64, site->address);
    else
        text_add(out, "[unknown]");
}
