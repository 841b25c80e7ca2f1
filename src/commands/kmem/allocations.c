#include "commands/kmem/allocations.h"

#include "engine/tracepoint_pass.h"
#include "system/numa_nodes.h"

const char *const kmem_key_names[KMEM_KEYS + 1] = {
    "bytes", "hit", "live", "pingpong", "frag", "order", "migtype", "gfp", "ptr|page", "callsite"};

static const char page_functions[] =
    "*alloc_pages* *alloc_frozen_pages* *folio_alloc* *alloc_folio* *alloc_page_* *get_free_page* "
    "get_zeroed_page* *alloc_zeroed_movable_folio* get_page_from_freelist";

enum { SLAB_ALLOCATES = 1, SLAB_FREES, PAGE_ALLOCATES, PAGE_FREES };
enum { POINTER, CALL_SITE, REQUESTED, ALLOCATED, NODE };
enum { PFN, ORDER, FLAGS, MIGRATE_TYPE };

#define SLAB_FIELDS "ptr", "call_site", "bytes_req", "bytes_alloc", "node"
#define PAGE_FIELDS "pfn|page", "order", "gfp_flags", "migratetype"

static const TraceSpec specs[] = {
    {"kmem:kmalloc", SLAB_ALLOCATES, {SLAB_FIELDS}},
    {"kmem:kmalloc_node", SLAB_ALLOCATES, {SLAB_FIELDS}},
    {"kmem:kmem_cache_alloc", SLAB_ALLOCATES, {SLAB_FIELDS}},
    {"kmem:kmem_cache_alloc_node", SLAB_ALLOCATES, {SLAB_FIELDS}},
    {"kmem:kfree", SLAB_FREES, {SLAB_FIELDS}},
    {"kmem:kmem_cache_free", SLAB_FREES, {SLAB_FIELDS}},
    {"kmem:mm_page_alloc", PAGE_ALLOCATES, {PAGE_FIELDS}},
    {"kmem:mm_page_free", PAGE_FREES, {PAGE_FIELDS}},
    {0},
};

/* The kernel's ZERO_SIZE_PTR, which kmalloc returns for no bytes. */
enum { LAST_EMPTY_POINTER = 16 };

typedef struct {
    KmemRow row;
    KmemRow *live_site; /* the call site's row, while the latest allocation here is live */
    u64 bytes;
    i32 cpu;
} AddressState;

static void release(Allocator *allocator, AddressState *address, bool is_on_other_cpu)
{
    KmemRow *rows[] = {&address->row, g_steal_pointer(&address->live_site)};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        rows[i]->figures[KMEM_LIVE_HITS]--;
        rows[i]->figures[KMEM_LIVE_BYTES] -= address->bytes;
        rows[i]->figures[KMEM_PING_PONG] += is_on_other_cpu;
    }
    allocator->freed.count++;
    allocator->freed.bytes += address->bytes;
}

static void add_to_row(KmemRow *row, const KmemRow *allocation)
{
    for (KmemFigure figure = 0; figure < KMEM_FIGURES; figure++) {
        const bool is_label = figure >= KMEM_ORDER && figure <= KMEM_SITE;
        row->figures[figure] = allocation->figures[figure] + (is_label ? 0 : row->figures[figure]);
    }
    row->site = allocation->site;
    row->flags = allocation->flags;
}

static void allocate(Allocator *allocator, KmemRow allocation, i32 cpu)
{
    u64 *figures = allocation.figures;
    figures[KMEM_HITS] = figures[KMEM_LIVE_HITS] = 1;
    figures[KMEM_LIVE_BYTES] = figures[KMEM_BYTES];
    figures[KMEM_SITE] = allocation.site ? allocation.site->address : 0;
    AddressState *address = intern(allocator->addresses, &figures[KMEM_ADDRESS], sizeof(u64));
    if (address->live_site) /* bulk frees have no tracepoint */
        release(allocator, address, false);

    const u64 key[] = {figures[KMEM_SITE], figures[KMEM_ORDER], figures[KMEM_MIGRATE_TYPE],
                       figures[KMEM_FLAGS]};
    address->live_site = intern(allocator->sites, key, sizeof key);
    address->bytes = figures[KMEM_BYTES];
    address->cpu = cpu;
    add_to_row(address->live_site, &allocation);
    add_to_row(&address->row, &allocation);
    allocator->allocated.count++;
    allocator->allocated.bytes += figures[KMEM_BYTES];
    allocator->requested += figures[KMEM_REQUESTED];
}

static void handle_free(Allocator *allocator, u64 place, u64 bytes, i32 cpu)
{
    AddressState *address = intern_find(allocator->addresses, &place, sizeof place);
    if (address && address->live_site) {
        release(allocator, address, cpu != address->cpu);
    } else {
        allocator->unmatched_frees.count++;
        allocator->unmatched_frees.bytes += bytes;
    }
}

static bool is_on_other_node(const Allocations *allocations, const TraceHit *hit)
{
    const int node = hit_has(hit, NODE) ? (int)hit_number(hit, NODE) : -1;
    const guint cpu = (guint)hit->sample->cpu;
    const int own =
        cpu < allocations->nodes->len ? g_array_index(allocations->nodes, int, cpu) : -1;
    return node >= 0 && own >= 0 && node != own;
}

static void handle_slab_hit(Allocations *allocations, const TraceHit *hit)
{
    Allocator *slabs = &allocations->slabs;
    const u64 pointer = hit_number(hit, POINTER), requested = hit_number(hit, REQUESTED);
    if (pointer <= LAST_EMPTY_POINTER) {
        slabs->failed.count += !pointer && hit->kind == SLAB_ALLOCATES;
        slabs->failed.bytes += pointer ? 0 : requested;
    } else if (hit->kind == SLAB_FREES) {
        handle_free(slabs, pointer, 0, hit->sample->cpu);
    } else {
        slabs->on_other_nodes += is_on_other_node(allocations, hit);
        allocate(slabs,
                 (KmemRow){.figures = {[KMEM_ADDRESS] = pointer,
                                       [KMEM_REQUESTED] = requested,
                                       [KMEM_BYTES] = hit_number(hit, ALLOCATED)},
                           .site = call_sites_at(allocations->sites, hit->worker,
                                                 hit_number(hit, CALL_SITE))},
                 hit->sample->cpu);
    }
}

static const char *flag_names(Allocations *allocations, const TraceHit *hit)
{
    const u64 flags = hit_number(hit, FLAGS);
    const char **names = intern(allocations->flag_names, &flags, sizeof flags);
    if (!*names) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (hit_has(hit, FLAGS))
            tracepoint_print_field(hit->binding->tracepoint, &hit->binding->fields[FLAGS],
                                   hit->sample->raw, text);
        *names = arena_string(&allocations->arena, text->str, text->len);
    }
    return *names;
}

static bool has_failed(const TraceHit *hit)
{
    const TraceField *field = &hit->binding->fields[PFN];
    if (!field->name || !trace_field_is_number(field))
        return true;
    const u64 frame = sign_extend(hit_number(hit, PFN), 8 * field->size);
    return frame == (str_equal(field->name, "pfn") ? UINT64_MAX : 0);
}

static void handle_page_hit(Allocations *allocations, const TraceHit *hit)
{
    Allocator *pages = &allocations->pages;
    const u64 order = MIN(hit_number(hit, ORDER), MOST_ORDERS - 1),
              bytes = allocations->page_size << order;
    const u64 migrate_type = MIN(hit_number(hit, MIGRATE_TYPE), MIGRATE_TYPES - 1);
    if (hit->kind == PAGE_FREES) {
        handle_free(pages, hit_number(hit, PFN), bytes, hit->sample->cpu);
    } else if (has_failed(hit)) {
        pages->failed.count++;
        pages->failed.bytes += bytes;
    } else {
        const GPtrArray *stack = call_sites_of_stack(allocations->sites, hit->worker);
        pages->by_order[order][migrate_type]++;
        allocate(pages,
                 (KmemRow){.figures = {[KMEM_ADDRESS] = hit_number(hit, PFN),
                                       [KMEM_REQUESTED] = bytes,
                                       [KMEM_BYTES] = bytes,
                                       [KMEM_ORDER] = order,
                                       [KMEM_MIGRATE_TYPE] = migrate_type,
                                       [KMEM_FLAGS] = hit_number(hit, FLAGS)},
                           .site = stack->len ? stack->pdata[0] : NULL,
                           .flags = flag_names(allocations, hit)},
                 hit->sample->cpu);
    }
}

static void handle_hit(void *context, const TraceHit *hit)
{
    if (!hit->is_selected)
        return;
    (hit->kind <= SLAB_FREES ? handle_slab_hit : handle_page_hit)(context, hit);
}

void allocations_read(Allocations *allocations, Session *session, const Filter *filter)
{
    *allocations =
        (Allocations){.pages.is_of_pages = true,
                      .session = session,
                      .page_size = session->formats ? trace_formats_page_size(session->formats) : 0,
                      .nodes = numa_nodes_by_cpu(session->header),
                      .sites = call_sites_new(session, page_functions),
                      .flag_names = intern_table_new(sizeof(char *))};
    Allocator *both[] = {&allocations->slabs, &allocations->pages};
    for (const TraceSpec *spec = specs; spec->tracepoint; spec++)
        both[spec->kind > SLAB_FREES]->is_recorded |=
            session_has_tracepoint(session, spec->tracepoint);
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        both[i]->sites = intern_table_new(sizeof(KmemRow));
        both[i]->addresses = intern_table_new(sizeof(AddressState));
    }
    tracepoint_pass_run(session, &(TracepointPass){.specs = specs,
                                                   .filter = filter,
                                                   .context = allocations,
                                                   .on_hit = handle_hit});
}

void allocations_clear(Allocations *allocations)
{
    intern_table_free(allocations->slabs.sites);
    intern_table_free(allocations->slabs.addresses);
    intern_table_free(allocations->pages.sites);
    intern_table_free(allocations->pages.addresses);
    g_array_unref(allocations->nodes);
    call_sites_free(allocations->sites);
    intern_table_free(allocations->flag_names);
    arena_clear(&allocations->arena);
}

static int compare_rows(const void *a, const void *b, void *order)
{
    return key_list_compare(order, (*(KmemRow *const *)a)->figures,
                            (*(KmemRow *const *)b)->figures);
}

GPtrArray *allocator_rows(const Allocator *allocator, bool by_address, KeyList order,
                          bool only_live)
{
    if (only_live)
        key_list_add(&order, KMEM_LIVE_BYTES);
    key_list_add(&order, allocator->is_of_pages ? KMEM_BYTES : KMEM_FRAGMENTATION);
    key_list_add(&order, KMEM_HITS);
    key_list_add(&order, KMEM_BYTES);
    GPtrArray *rows = g_ptr_array_new();
    FOR_EACH_POINTER(KmemRow, row,
                     intern_values(by_address ? allocator->addresses : allocator->sites)) {
        const u64 bytes = row->figures[KMEM_BYTES],
                  wasted = saturating_subtract(bytes, row->figures[KMEM_REQUESTED]);
        row->figures[KMEM_FRAGMENTATION] =
            wasted ? (u64)(1e6 * (double)wasted / (double)bytes + 0.5) : 0;
        if (!only_live || row->figures[KMEM_LIVE_HITS])
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, &order);
    return rows;
}
