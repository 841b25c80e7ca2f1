#include "engine/session.h"

#include "event/names.h"
#include "system/host.h"
#include "unwind/arch.h"

#include <sys/utsname.h>

/* Past this, more workers mostly fill more caches. */
enum { MOST_THREADS_BY_DEFAULT = 16 };

static const char *name_kernel_address(void *context, u64 address, u64 *start)
{
    const Session *session = context;
    const Mapping *mapping = space_find(model_kernel(session->model), address, UINT64_MAX).mapping;
    const Location *location =
        binary_locate(catalog_binary(session->catalog, mapping ? mapping->binary : 0), address);
    const Symbol *function = location_function(location);
    if (!function)
        return NULL;
    *start = address - (location->address - function->start);
    return function->name;
}

void session_update_header(Session *session)
{
    reader_update_header(session->reader);
    const Header *header = session->header;
    GBytes *tracing_data = header->features[FEATURE_TRACING_DATA];
    if (tracing_data && !session->formats)
        session->formats =
            trace_formats_new(bytes_view(tracing_data), name_kernel_address, session);

    g_array_set_size(session->census.events, header->events->len);
    g_ptr_array_set_size(session->tracepoints, 0);
    FOR_EACH_POINTER(Event, event, header->events) {
        bool has_format = session->formats && event->attr.type == PERF_TYPE_TRACEPOINT;
        const Tracepoint *tracepoint =
            has_format ? trace_formats_find(session->formats, event->attr.config) : NULL;
        g_ptr_array_add(session->tracepoints, (void *)tracepoint);
        if (!event->name || event_name_is_foreign(event->name, &event->attr)) {
            g_autofree char *name =
                tracepoint ? g_strdup(tracepoint->name) : event_name_from_attr(&event->attr);
            event_set_name(event, name, strlen(name));
        }
    }
}

static Catalog *open_catalog(const Header *header, NamingOptions naming)
{
    naming.hostname = header_string(header, FEATURE_HOSTNAME);
    naming.os_release = header_string(header, FEATURE_OS_RELEASE);
    naming.ended_at = header_ended_at(header);
    FOR_EACH_POINTER(Event, event, header->events)
        naming.mappings_have_build_ids |= (event->attr.flags & ATTR_BUILD_ID) != 0;
    Catalog *catalog = catalog_new(&naming);
    g_autoptr(GArray) build_ids = header_build_ids(header);
    FOR_EACH(BuildIdRecord, entry, build_ids)
        if (entry->cpu_mode != PERF_RECORD_MISC_GUEST_KERNEL)
            catalog_expect(catalog, entry->path, &entry->id,
                           entry->cpu_mode == PERF_RECORD_MISC_KERNEL);
    return catalog;
}

/* A cut file has lost its features. If it is not from a machine like this one, no binary will fit.
 */
static const char *machine_of(const Header *header)
{
    struct utsname host;
    uname(&host);
    return header_string(header, FEATURE_ARCH) ?: g_intern_string(host.machine);
}

Session *session_open(const SessionOptions *options, GError **error)
{
    Reader *reader = reader_open(options->path, options->naming.force, error);
    if (!reader)
        return NULL;
    const Header *header = reader_header(reader);
    Session *session = g_new(Session, 1);
    *session = (Session){
        .options = *options,
        .reader = reader,
        .header = header,
        .machine = machine_of(header),
        .catalog = open_catalog(header, options->naming),
        .tracepoints = g_ptr_array_new(),
        .census.events = ARRAY_OF(EventCensus),
        .pool = pool_new(options->threads ?: MIN(host_usable_cpus(), MOST_THREADS_BY_DEFAULT)),
    };
    session->model = model_new(session->catalog, arch_name_is_64_bit(session->machine));
    session_update_header(session);
    return session;
}

void session_free(Session *session)
{
    pool_free(session->pool);
    g_array_unref(session->census.events);
    g_ptr_array_unref(session->tracepoints);
    g_clear_pointer(&session->formats, trace_formats_free);
    model_free(session->model);
    catalog_free(session->catalog);
    reader_free(session->reader);
    g_free(session);
}
