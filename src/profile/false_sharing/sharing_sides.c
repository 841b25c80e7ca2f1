#include "profile/false_sharing/sharing_sides.h"

static bool is_snoop(u64 source, SnoopKind kind)
{
    if (kind == SNOOP_PEER)
        return source & SOURCE_FROM_PEER;
    return source_hit_modified(source) &&
           (kind == SNOOP_MODIFIED || source_is_remote(source) == (kind == SNOOP_REMOTE));
}

bool access_was_snooped(const Sharing *sharing, const Access *access)
{
    return is_snoop(access->source, sharing->options.snoop.keys[0]);
}

void access_counts_add(AccessCounts *traffic, const Tally *tally, u64 count)
{
    const u64 source = tally->named_access->access->source;
    traffic->samples += count;
    traffic->loads += source & SOURCE_READS ? count : 0;
    traffic->load_cycles += source & SOURCE_READS ? count * tally->context->weight : 0;
    traffic->stores += source & SOURCE_WRITES ? count : 0;
    traffic->locked += source & SOURCE_LOCKS ? count : 0;
    for (SnoopKind kind = 0; kind < SNOOP_KINDS; kind++)
        traffic->snoops[kind] += is_snoop(source, kind) ? count : 0;
}

void access_counts_add_hit(const Sharing *sharing, AccessCounts *traffic,
                           const LineAccess *line_access)
{
    const Hit *hit = line_access->hit;
    access_counts_add(traffic, hit->tally, 1);
    if (sharing->is_estimate ? !line_access->conflict
                             : !access_was_snooped(sharing, hit->tally->named_access->access))
        return;
    traffic->contended++;
    traffic->contended_writes += line_access->writes;
    traffic->on_same_bytes += line_access->conflict == CONFLICT_ON_SAME_BYTES;
    traffic->on_other_bytes += line_access->conflict == CONFLICT_ON_OTHER_BYTES;
    traffic->weight += sharing->is_estimate ? hit->period : 1;
}

static bool is_library_header(const char *file)
{
    return g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(file, "/usr/lib/") ||
           g_str_has_prefix(file, "/rustc/") || strstr(file, "/include/c++/");
}

static Place place_in_user_code(const Profile *profile, const Tally *tally)
{
    Place place = *profile_place(profile, tally->place);
    for (u32 level = place.location->depth; level--;) {
        const Scope *scope = &place.location->scopes[level];
        if (scope->file && !is_library_header(scope->file)) {
            const u32 number = tally->place + (place.location->depth > 1) + level;
            place.scope =
                (Scope){.symbol = place.scope.symbol, .file = scope->file, .line = scope->line};
            place.names.file = profile_place(profile, number)->names.file;
        }
    }
    return place;
}

static SharingSide *side_of(const Sharing *sharing, InternTable *sides,
                            const LineAccess *line_access)
{
    const Tally *tally = line_access->hit->tally;
    const Place place = place_in_user_code(sharing->profile, tally);
    const bool by_code = sharing_splits_by_code(sharing);
    const bool by_line =
        by_code && place.scope.file && !sharing_splits_by(sharing, SIDE_BY_INSTRUCTION);
    const u64 key[] = {
        line_access->from,
        sharing_splits_by(sharing, SIDE_BY_PID) ? (u64)tally->context->pid : 0,
        sharing_splits_by(sharing, SIDE_BY_TID) ? (u64)tally->context->tid : 0,
        by_code || sharing_splits_by(sharing, SIDE_BY_BINARY) ? place.frame.binary : 0,
        by_code ? (uintptr_t)place.scope.symbol : 0,
        by_line ? (uintptr_t)place.scope.file : 0,
        by_line   ? place.scope.line
        : by_code ? place.frame.offset
                  : 0,
    };
    SharingSide *side = intern(sides, key, sizeof key);
    if (!side->tally)
        *side = (SharingSide){.tally = tally,
                              .tallies = g_ptr_array_new(),
                              .nodes = ARRAY_OF(SideNode),
                              .place = place,
                              .offset = line_access->from};
    side->size = MAX(side->size, tally->named_access->access->size);
    return side;
}

static bool is_new(InternTable *seen, const void *owner, i32 number)
{
    bool *is_known = intern(seen, (const i64[]){(intptr_t)owner, number}, 2 * sizeof(i64));
    const bool was_known = *is_known;
    *is_known = true;
    return !was_known;
}

static SideNode *node_of(const Sharing *sharing, const SharingSide *side, int cpu)
{
    const GArray *nodes = sharing->node_of_cpu;
    const int number = (guint)cpu < nodes->len ? g_array_index(nodes, int, cpu) : -1;
    guint index = 0;
    while (index < side->nodes->len && g_array_index(side->nodes, SideNode, index).number < number)
        index++;
    if (index == side->nodes->len || g_array_index(side->nodes, SideNode, index).number != number)
        g_array_insert_vals(side->nodes, index,
                            &(SideNode){.number = number, .cpus = ARRAY_OF(int)}, 1);
    return &g_array_index(side->nodes, SideNode, index);
}

static void add_to_side(const Sharing *sharing, SharingSide *side, const LineAccess *line_access,
                        InternTable *seen)
{
    const Tally *tally = line_access->hit->tally;
    const int cpu = tally->context->cpu;
    SideNode *node = node_of(sharing, side, cpu);
    access_counts_add_hit(sharing, &side->traffic, line_access);
    access_counts_add_hit(sharing, &node->traffic, line_access);
    if (!is_new(seen, tally, 0))
        return;
    g_ptr_array_add(side->tallies, (void *)tally);
    if (cpu >= 0 && is_new(seen, side, cpu)) {
        side->cpu_count++;
        g_array_sort(g_array_append_val(node->cpus, cpu), compare_ints);
    }
}

static int compare_sides(const void *left, const void *right)
{
    const SharingSide *a = left, *b = right;
    int order = COMPARE(a->offset, b->offset);
    order = order ?: COMPARE(b->traffic.weight, a->traffic.weight);
    return order ?: COMPARE(b->traffic.samples, a->traffic.samples);
}

void sharing_sides_find(const Sharing *sharing, SharedLine *line, const GArray *accesses)
{
    g_autoptr(InternTable) sides = intern_table_new(sizeof(SharingSide));
    g_autoptr(InternTable) seen = intern_table_new(sizeof(bool));
    FOR_EACH(LineAccess, line_access, accesses) {
        add_to_side(sharing, side_of(sharing, sides, line_access), line_access, seen);
        line->thread_count += is_new(seen, line, line_access->tid);
    }
    line->sides = ARRAY_OF(SharingSide);
    FOR_EACH_POINTER(SharingSide, side, intern_values(sides))
        g_array_append_vals(line->sides, side, 1);
    g_array_sort(line->sides, compare_sides);
}

void sharing_sides_free(GArray *sides)
{
    FOR_EACH(SharingSide, side, sides) {
        FOR_EACH(SideNode, node, side->nodes)
            g_array_unref(node->cpus);
        g_array_unref(side->nodes);
        g_ptr_array_unref(side->tallies);
    }
    g_array_unref(sides);
}
