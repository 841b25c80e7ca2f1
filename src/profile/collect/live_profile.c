#include "profile/collect/live_profile.h"

#include "events/tracepoint/tracing_data.h"
#include "kernel/clock.h"
#include "profile/collect/symbolize.h"
#include "record/auxtrace/trace_events.h"
#include "record/host_features.h"
#include "record/side_band/live_processes.h"
#include "symbols/jit/jit.h"

/* Each refresh keeps this many eighths of the samples, as perf's decay does. */
enum { EIGHTHS_KEPT = 7 };
/* A paused view has no refreshes, so drop its history after this many side-band records. */
enum { MOST_SKIPPED = 20000 };

struct LiveProfile {
    LiveSource source;
    GByteArray *synthesized;
    RecordBatch batch;
    LiveProcesses processes;
    Session *session; /* its model is the one that the profile's names point into */
    TallyTable tallies;
    RoundCounter *counter;
    Profile *profile;
    SampleRate rate, next_rate;
    Throttled throttled; /* of all events, until the last refresh */
    u64 refreshed_at, skipped_until;
    u64 fresh_since; /* the oldest new sample's time, which may be before the last refresh */
    GRand *random;
};

/* Tracepoints need their formats, and --stitch-lbr the number of LBRs. */
static void add_features(Header *header, const EventList *events)
{
    const HostCapabilities capabilities = host_capabilities(events->sources.pmus);
    header->features[FEATURE_CPU_PMU_CAPS] = capabilities.of_cpu;
    header->features[FEATURE_PMU_CAPS] = capabilities.of_others;
    header->features[FEATURE_TRACING_DATA] =
        tracing_data_collect(events->specs, events->sources.tracefs);
}

LiveProfile *live_profile_open(const MeasurementOptions *measurement, RingReaderOptions reader,
                               const SessionOptions *session, const EventList *events,
                               GError **error)
{
    const EventSpec *traced = trace_event_in(events->specs);
    if (traced)
        return fail_null(error, ERROR_UNSUPPORTED, "%s cannot be shown live (use perch record)",
                         traced->event.name);
    g_autoptr(LiveProfile) live = g_new0(LiveProfile, 1);
    live->synthesized = g_byte_array_new();
    record_batch_init(&live->batch);
    if (!live_source_open(&live->source, measurement, events->specs, reader, error) ||
        !live_source_start_thread(&live->source, live->synthesized, error))
        return NULL;
    Header *header = &live->source.reader.header;
    add_features(header, events);
    NamingOptions naming = session->naming;
    naming.is_live = naming.has_monotonic_clock = true;
    live_processes_init(&live->processes, header, naming, &(HeldBinariesOptions){.is_live = true},
                        live->source.reader.groups.count);
    live->session =
        session_new_live(session, header, live->processes.catalog, live->processes.model);
    live->session->stats.first_rate_limit = sampling_frequency_limit();
    live->random = g_rand_new_with_seed(0);
    live->refreshed_at = clock_now(CLOCK_MONOTONIC);
    if (!session_check_events(live->session, error))
        return NULL;
    return g_steal_pointer(&live);
}

void live_profile_free(LiveProfile *live)
{
    g_clear_pointer(&live->counter, round_counter_free);
    if (live->session) {
        tally_table_clear(&live->tallies);
        g_clear_pointer(&live->profile, profile_free);
        if (live->session->model != live->processes.model)
            model_free(live->session->model);
        session_free(live->session);
        live_processes_clear(&live->processes);
        g_rand_free(live->random);
    }
    live_source_close(&live->source);
    g_byte_array_unref(live->synthesized);
    record_batch_clear(&live->batch);
    g_free(live);
}

Session *live_profile_session(const LiveProfile *live)
{
    return live->session;
}

SampleRate live_profile_sample_rate(const LiveProfile *live)
{
    return live->rate;
}

static void start_table(LiveProfile *live, const ProfileQuery *query)
{
    tally_table_init(&live->tallies, query, pool_size(live->processes.pool), NULL);
}

static Profile *take_profile(LiveProfile *live)
{
    const ProfileQuery *query = live->tallies.shared.query;
    Profile *profile = tally_table_take_profile(&live->tallies, live->session);
    start_table(live, query);
    return profile;
}

void live_profile_begin(LiveProfile *live, const ProfileQuery *query)
{
    start_table(live, query);
    live->fresh_since = UINT64_MAX;
    live->counter = round_counter_new(live->session, &live->processes, &live->tallies);
    live_processes_add_synthesized(&live->processes, bytes_in(live->synthesized), NULL);
}

static void add_to_stats(LiveProfile *live)
{
    const Header *header = live->session->header;
    RecordStats *stats = &live->session->stats;
    const u64 lost_before = stats->lost_records;
    FOR_EACH(RecordPart, part, live->batch.parts) {
        Cursor rest = cursor_over(bytes_in(part->records), false);
        for (Record record; record_next(&rest, &record);) {
            record_stats_add(stats, header, &record, event_of_record(header, &record));
            live->next_rate.divisor = MAX(live->next_rate.divisor, stats->rate_divisor);
        }
    }
    live->next_rate.lost += stats->lost_records - lost_before;
}

static MeasurementState take_round(LiveProfile *live, bool counts)
{
    const MeasurementState state = live_source_take(&live->source, &live->batch);
    g_autoptr(GByteArray) found = g_byte_array_new();
    live_processes_advance(&live->processes, &live->batch, found);
    round_counter_start(live->counter, &live->batch, counts);
    add_to_stats(live);
    round_counter_finish(live->counter);
    return state;
}

static void take_counts(LiveProfile *live)
{
    const u64 earliest = round_counter_take(live->counter, &live->next_rate);
    live->fresh_since = MIN(live->fresh_since, earliest);
}

/* Returns what all the threads have counted since the last call. */
static Profile *take_fresh(LiveProfile *live)
{
    take_counts(live);
    return take_profile(live);
}

MeasurementState live_profile_update(LiveProfile *live)
{
    return take_round(live, true);
}

static void mark_binaries(const Profile *profile, bool *is_used)
{
    FOR_EACH_POINTER(Tally, tally, profile->tallies) {
        is_used[tally->frame.binary] = true;
        for (const FrameNode *node = tally->frames; node; node = node->caller)
            is_used[node->frame.binary] = true;
    }
}

/* Call this only when no sample has been counted since the profile was made. */
static void drop_history(LiveProfile *live)
{
    LiveProcesses *processes = &live->processes;
    Model *old = live_processes_drop_history(processes);
    if (old != live->session->model)
        model_free(old);
    g_autofree bool *is_used = g_new0(bool, catalog_binaries(processes->catalog)->len);
    model_mark_binaries(processes->model, is_used);
    if (live->profile)
        mark_binaries(live->profile, is_used);
    live_processes_retire_binaries(processes, is_used);
}

MeasurementState live_profile_skip(LiveProfile *live)
{
    const MeasurementState state = take_round(live, false);
    held_binaries_reload_jit_files(live->processes.binaries, NULL);
    live->skipped_until = clock_now(CLOCK_MONOTONIC);
    take_counts(live);
    live->next_rate = (SampleRate){0};
    if (live->processes.applied > MOST_SKIPPED) {
        profile_free(take_fresh(live));
        drop_history(live);
    }
    return state;
}

/* Rereads the JIT files that have grown. This invalidates the last profile's locations. */
static void reload_jit_code(LiveProfile *live, const Profile *fresh)
{
    g_autofree bool *is_hit = g_new0(bool, catalog_binaries(live->processes.catalog)->len);
    mark_binaries(fresh, is_hit);
    held_binaries_reload_jit_files(live->processes.binaries, is_hit);
}

/* Decay drops whole samples at random, so that small tallies shrink at the same rate as large ones,
 * and reach zero. */
static void add_decayed(LiveProfile *live, const Profile *earlier)
{
    const Model *from = live->session->model;
    FOR_EACH_POINTER(Tally, tally, earlier->tallies) {
        const u64 kept = (tally->samples * EIGHTHS_KEPT + g_rand_int(live->random) % 8) / 8;
        const double period = (double)tally->period * (double)kept / (double)tally->samples;
        SampleContext context = *tally->context;
        context.parent = NULL;
        if (context.comm)
            context.comm = model_comm(live->processes.model, model_raw_comm(from, context.comm));
        if (!kept)
            continue;
        g_autoptr(GArray) frames = tally_list_frames(tally);
        tally_table_add_like(
            &live->tallies, tally, frames, &context,
            &(Tally){.samples = kept, .period = (u64)period, .first = tally->first});
    }
}

/* A JIT address may belong to another function by the next refresh, so resolve each to an offset in
 * the JIT's file, which does not change. */
static void add_fresh(LiveProfile *live, const Profile *fresh)
{
    const Catalog *catalog = live->processes.catalog;
    FOR_EACH_POINTER(Tally, tally, fresh->tallies) {
        g_autoptr(GArray) frames = tally_list_frames(tally);
        FOR_EACH(Frame, frame, frames) {
            const u64 address = frame_code_offset(*frame);
            u64 offset;
            const Binary *binary =
                jit_stable_offset(catalog_binary(catalog, frame->binary), address,
                                  MIN(live->fresh_since, live->refreshed_at), &offset);
            if (binary)
                *frame = (Frame){.offset = frame->offset + offset - address,
                                 .binary = binary->index,
                                 .kind = frame->kind,
                                 .cpu_mode = frame->cpu_mode};
        }
        tally_table_add_like(&live->tallies, tally, frames, tally->context, tally);
    }
}

/* The share of the time since the last call for which events were throttled. */
static double measure_throttling(LiveProfile *live)
{
    g_autoptr(GArray) list = session_throttled(live->session);
    Throttled all = {0};
    FOR_EACH(Throttled, throttled, list) {
        all.stopped_ns += throttled->stopped_ns;
        all.sampled_ns += throttled->sampled_ns;
    }
    const Throttled recent = {.stopped_ns = all.stopped_ns - live->throttled.stopped_ns,
                              .sampled_ns = all.sampled_ns - live->throttled.sampled_ns};
    live->throttled = all;
    return throttled_has_share(&recent) ? throttled_percent(&recent) : 0;
}

const Profile *live_profile_refresh(LiveProfile *live, bool keeps_history)
{
    Session *session = live->session;
    g_autoptr(Profile) fresh = take_fresh(live);
    reload_jit_code(live, fresh);
    if (live->profile && keeps_history)
        add_decayed(live, live->profile);
    g_clear_pointer(&live->profile, profile_free);
    if (session->model != live->processes.model)
        model_free(session->model);
    session->model = live->processes.model;

    Binary *unknown = (Binary *)catalog_binary(session->catalog, UNKNOWN_BINARY);
    /* Empty its cache of addresses, which would grow without bound. */
    binary_renew(unknown, &unknown->identity);
    add_fresh(live, fresh);
    live->fresh_since = UINT64_MAX;
    live->profile = take_profile(live);
    profile_symbolize(live->profile, live->tallies.shared.query);
    if (live->processes.applied)
        drop_history(live);

    const u64 now = clock_now(CLOCK_MONOTONIC);
    live->rate = live->next_rate;
    live->rate.ns = now - MAX(live->refreshed_at, live->skipped_until);
    live->rate.throttled_percent = measure_throttling(live);
    session->stats.last_rate_limit = sampling_frequency_limit();
    live->next_rate = (SampleRate){0};
    live->refreshed_at = now;
    return live->profile;
}
