#include "profile/false_sharing/false_sharing.h"

#include "profile/false_sharing/sharing_sides.h"
#include "system/numa_nodes.h"

const char *const snoop_kind_names[] = {"tot", "lcl", "rmt", "peer", NULL};
const char *const side_key_names[] = {"pid", "tid", "iaddr", "srcline", "dso", NULL};

#define LEAST_PERCENT 0.05
#define LEAST_MIXED_PERCENT 10.0
/* How far apart two samples may be, and still show that their threads used a line together. */
#define ESTIMATE_WINDOW (10 * NS_PER_MS)
#define MEASURED_WINDOW NS_PER_SECOND
/* One or two conflicting writes may just be a line's first use, or chance. */
enum { LEAST_ESTIMATED_WRITES = 3, LEAST_PERIODS_IN_WINDOW = 10 };

/* A cache line that has any samples. */
typedef struct {
    const Tally *first;
    GArray *accesses; /* NULL unless the line may have been contended */
} Candidate;

/* A line is private to its process, unless it is in the kernel or in a shared mapping. */
static Candidate *candidate_of(const Sharing *sharing, InternTable *candidates, const Tally *tally)
{
    const Access *access = tally->named_access->access;
    const bool is_in_kernel = (i64)access->address < 0;
    const u64 key[] = {access->is_shared ? access->binary : 0,
                       access->is_shared || is_in_kernel ? 0 : (u64)tally->context->pid,
                       (access->is_shared ? access->shared_place : access->address) /
                           sharing->line_size};
    return intern(candidates, key, sizeof key);
}

/* Fills in each tally's line, or NULL, and the totals. */
static void find_candidates(Sharing *sharing, const Query *query, InternTable *candidates,
                            Candidate **line_of)
{
    FOR_EACH_POINTER(Tally, tally, sharing->profile->tallies) {
        const Access *access = tally->named_access->access;
        if (event_is_estimated(profile_event(sharing->profile, tally)) != sharing->is_estimate)
            continue;
        sharing->period_by_certainty[access->certainty] += tally->period;
        sharing->whole += sharing->is_estimate                  ? tally->period
                          : access_was_snooped(sharing, access) ? tally->samples
                                                                : 0;
        access_counts_add(&sharing->traffic, tally, tally->samples);
        if (!access_has_address(access) || !access->address ||
            !query_selects(query, sharing->profile, tally))
            continue;
        Candidate *line = line_of[tally->number] = candidate_of(sharing, candidates, tally);
        line->first = line->first ?: tally;
        if (!line->accesses && (line->first->context->tid != tally->context->tid ||
                                access_was_snooped(sharing, access)))
            line->accesses = ARRAY_OF(LineAccess);
    }
}

/* Hardware gives no access size. It reports by itself that another CPU had the line, so the CPU
 * matters only to an estimate. */
static LineAccess line_access_of(const Sharing *sharing, const Hit *hit)
{
    const SampleContext *context = hit->tally->context;
    const Access *access = hit->tally->named_access->access;
    const u32 offset = (u32)(access->address % sharing->line_size);
    return (LineAccess){.time = hit->time,
                        .tid = context->tid,
                        .cpu = sharing->is_estimate ? context->cpu : -1,
                        .from = offset,
                        .to = offset + MAX(access->size, 1),
                        .writes = access_changes_memory(access),
                        .hit = hit};
}

static SharingKind classify(const Sharing *sharing, const AccessCounts *traffic)
{
    const u64 explained = traffic->on_same_bytes + traffic->on_other_bytes;
    if (!traffic->contended ||
        (sharing->is_estimate && traffic->contended_writes < LEAST_ESTIMATED_WRITES))
        return SHARING_NONE;
    return (percent_of(traffic->on_other_bytes, explained) >= LEAST_MIXED_PERCENT ? SHARING_FALSE
                                                                                  : 0) |
           (percent_of(traffic->on_same_bytes, explained) >= LEAST_MIXED_PERCENT ? SHARING_TRUE
                                                                                 : 0);
}

static void add_line(Sharing *sharing, const Candidate *candidate)
{
    const u64 period = candidate->first->period / candidate->first->samples;
    access_conflicts_find(candidate->accesses,
                          sharing->is_estimate
                              ? MAX(ESTIMATE_WINDOW, LEAST_PERIODS_IN_WINDOW * period)
                              : MEASURED_WINDOW);
    SharedLine line = {.address = candidate->first->named_access->access->address &
                                  -(u64)sharing->line_size};
    FOR_EACH(LineAccess, line_access, candidate->accesses)
        access_counts_add_hit(sharing, &line.traffic, line_access);
    line.kind = classify(sharing, &line.traffic);
    sharing->shared_count++;
    if (line.kind != SHARING_NONE) {
        sharing->traffic.contended += line.traffic.contended;
        sharing->traffic.weight += line.traffic.weight;
    }
    if (sharing->options.shows_all ||
        (line.kind != SHARING_NONE &&
         percent_of(line.traffic.weight, sharing->whole) >= LEAST_PERCENT)) {
        sharing_sides_find(sharing, &line, candidate->accesses);
        g_array_append_val(sharing->lines, line);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const SharedLine *a = left, *b = right;
    int order = COMPARE(b->traffic.weight, a->traffic.weight);
    order = order ?: COMPARE(b->traffic.samples, a->traffic.samples);
    return order ?: COMPARE(a->address, b->address);
}

bool sharing_is_estimated(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (event_is_estimated(event))
            return true;
    return false;
}

bool sharing_check_recording(const Session *session, GError **error)
{
    FOR_EACH_POINTER(Event, event, session->header->events)
        if (event_is_estimated(event) && !(event->attr.sample_type & PERF_SAMPLE_CPU))
            return fail(error, ERROR_UNSUPPORTED,
                        "%s does not say which CPU each sample was on, which an estimate of "
                        "contention needs (make one with 'perch c2c record')",
                        reader_path(session->reader));
    return sharing_is_estimated(session->header) || query_can_show_sharing(session->header) ||
           fail(error, ERROR_UNSUPPORTED,
                "%s has no memory accesses (make one with 'perch c2c record')",
                reader_path(session->reader));
}

static void complete_options(Sharing *sharing)
{
    const Session *session = sharing->profile->session;
    SharingOptions *options = &sharing->options;
    /* Arm tells that a line came from another core, but not whether that had changed it. */
    if (!options->snoop.count)
        key_list_add(&options->snoop, arch_named(session->machine, false) == &arch_arm64
                                          ? SNOOP_PEER
                                          : SNOOP_MODIFIED);
    if (!options->side_keys.count)
        options->side_keys = (KeyList){.keys = {SIDE_BY_TID, SIDE_BY_LINE}, .count = 2};
    sharing->line_size = CACHE_LINE_SIZE << options->pairs_lines;
    sharing->is_estimate = sharing_is_estimated(session->header);
    sharing->node_of_cpu = numa_nodes_by_cpu(session->header);
    FOR_EACH(int, node, sharing->node_of_cpu)
        sharing->has_several_nodes |= *node > 0;
}

Sharing *sharing_new(const Profile *profile, const Query *query, const SharingOptions *options)
{
    Sharing *sharing = g_new(Sharing, 1);
    *sharing = (Sharing){.profile = profile, .options = *options, .lines = ARRAY_OF(SharedLine)};
    complete_options(sharing);
    g_autoptr(InternTable) candidates = intern_table_new(sizeof(Candidate));
    g_autofree Candidate **line_of = g_new0(Candidate *, profile->tallies->len);
    find_candidates(sharing, query, candidates, line_of);
    FOR_EACH(Hit, hit, profile->hits) {
        const Candidate *line = line_of[hit->tally->number];
        if (line && line->accesses)
            g_array_append_vals(line->accesses, (LineAccess[]){line_access_of(sharing, hit)}, 1);
    }
    FOR_EACH_POINTER(Candidate, candidate, intern_values(candidates)) {
        if (candidate->accesses)
            add_line(sharing, candidate);
        g_clear_pointer(&candidate->accesses, g_array_unref);
    }
    g_array_sort(sharing->lines, compare_lines);
    return sharing;
}

double sharing_unknown_percent(const Sharing *sharing)
{
    u64 unknown = 0;
    for (AddressCertainty certainty = ADDRESS_NONE + 1; certainty < CERTAINTY_COUNT; certainty++)
        unknown += sharing->period_by_certainty[certainty];
    return percent_of(unknown, sharing->whole);
}

void sharing_free(Sharing *sharing)
{
    FOR_EACH(SharedLine, line, sharing->lines)
        sharing_sides_free(line->sides);
    g_array_unref(sharing->node_of_cpu);
    g_array_unref(sharing->lines);
    g_free(sharing);
}
