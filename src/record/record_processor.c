#include "record/record_processor.h"

#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"
#include "record/off_cpu/sleeping_thread.h"
#include "record/off_cpu/switches.h"

/* A frame may have a marker before it. */
enum { WORDS_PER_FRAME = 2 };

struct Refinery {
    RefineryOptions options;
    bool rewrites;
    Scene scene;
    GBytes *present;   /* until it has been heard */
    Refinery *earlier; /* likewise */
    GByteArray *out;
    u64 first_sample, last_sample;
    u64 marked, released; /* the latest times at the ends of the last two rounds */
    Frame frames[STACK_CAPACITY];
    u64 addresses[STACK_CAPACITY];
    u64 chain[WORDS_PER_FRAME * STACK_CAPACITY];
};

Refinery *refinery_new(const RefineryOptions *options, Bytes present, Refinery *earlier)
{
    Refinery *refinery = g_new0(Refinery, 1);
    refinery->options = *options;
    refinery->earlier = earlier;
    refinery->out = g_byte_array_new();
    refinery->first_sample = UINT64_MAX;
    refinery->rewrites = options->waits;
    FOR_EACH_POINTER(Event, event, options->raw->events)
        refinery->rewrites |= attr_is_to_be_unwound(&event->attr);
    scene_init(&refinery->scene, options->raw, (NamingOptions){.ignores_jit_dumps = true},
               &options->holding);
    refinery->present = g_bytes_new(present.data, present.size);
    return refinery;
}

void refinery_free(Refinery *refinery)
{
    scene_clear(&refinery->scene);
    g_clear_pointer(&refinery->earlier, refinery_free);
    g_bytes_unref(refinery->present);
    g_byte_array_unref(refinery->out);
    g_free(refinery);
}

Scene *refinery_scene(Refinery *refinery)
{
    return &refinery->scene;
}

bool refinery_rewrites(const Refinery *refinery)
{
    return refinery->rewrites;
}

static u64 marker_of(u16 cpu_mode)
{
    switch (cpu_mode) {
    case PERF_RECORD_MISC_KERNEL:
        return PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_USER:
        return PERF_CONTEXT_USER;
    case PERF_RECORD_MISC_GUEST_KERNEL:
        return PERF_CONTEXT_GUEST_KERNEL;
    case PERF_RECORD_MISC_GUEST_USER:
        return PERF_CONTEXT_GUEST_USER;
    default:
        return PERF_CONTEXT_HV;
    }
}

/* Where a signal struck, the marker comes again, to say that what follows is no return address. */
static Words chain_of(Refinery *refinery, Stack *stack, size_t room)
{
    u32 count = 0, i = 0;
    for (; i < stack->depth && count + WORDS_PER_FRAME <= room; i++) {
        const Frame *frame = &stack->frames[i];
        if (!i || frame->cpu_mode != frame[-1].cpu_mode ||
            (frame->kind == FRAME_EXACT && frame->binary != UNKNOWN_BINARY))
            refinery->chain[count++] = marker_of(frame->cpu_mode);
        refinery->chain[count++] = stack->addresses[i];
    }
    stack->cut = i < stack->depth ? CUT_BY_DEPTH : stack->cut;
    return (Words){(const u8 *)refinery->chain, count};
}

static Stack read_stack(Refinery *refinery, const Attr *attr, const Sample *sample)
{
    StackReader *reader = &refinery->scene.stacks;
    Stack stack = {refinery->frames, refinery->addresses, STACK_CAPACITY};
    stack_reader_enter(reader, sample->pid, sample->tid, sample->time ?: UINT64_MAX - 1);
    stack_reader_read(reader, attr, sample, (Words){0}, &stack);
    if (stack.cut && sample_cut(sample)) /* it was known beforehand why it might be */
        stack.cut = sample_cut(sample);

    if (sample->stack.size)
        stack_tops_learn(refinery->options.tops, sample->tid, stack.top);

    Stack places = stack;
    stack_reader_add_places(reader, sample, &places);
    holdings_see_places(refinery->scene.holdings, &places);
    return stack;
}

static void add_stack_of_wait(Refinery *refinery, const Attr *attr, Sample *sample)
{
    enum { ROOM = (RECORD_MAX_SIZE - sizeof(Sample)) / sizeof(u64) };
    sample->misc = misc_with_cut(PERF_RECORD_MISC_CPUMODE_UNKNOWN, sample_cut(sample));
    Stack stack = read_stack(refinery, attr, sample);
    sample->chain = chain_of(refinery, &stack, ROOM);
    sample->misc = misc_with_cut(0, stack.cut);
    waits_add(refinery->options.waits,
              stack.frames->cpu_mode == PERF_RECORD_MISC_USER ? TURN_STACK : TURN_IGNORED, sample);
}

static void see_time(Refinery *refinery, u64 time)
{
    refinery->first_sample = MIN(refinery->first_sample, time);
    refinery->last_sample = MAX(refinery->last_sample, time);
}

/* False if the record is to go into the file as it is. */
static bool take_sample(Refinery *refinery, const Record *record, const Event *event)
{
    const Event *stored = refinery->options.stored->pdata[event->index];
    Sample sample;
    if (!sample_decode(record, event, &sample))
        return false;
    if (refinery->options.waits && event_wait_kind(stored)) {
        if (event_wait_kind(stored) == WAIT_ASLEEP)
            add_stack_of_wait(refinery, &event->attr, &sample);
        else
            waits_add(refinery->options.waits, TURN_WOKEN, &sample);
        return true;
    }
    see_time(refinery, sample.time);
    Stack stack = read_stack(refinery, &event->attr, &sample);
    if (!attr_is_to_be_unwound(&event->attr))
        return false;
    const Words chain = chain_of(refinery, &stack, sample_chain_room(record, &sample));
    sample_pack_unwound(refinery->out, record, &sample, &stored->attr, chain, stack.cut);
    return true;
}

static void take_thread_note(Refinery *refinery, Sample *sample)
{
    static const Attr copying = {.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    g_auto(Sleeper) sleeper = {0};
    waits_add(refinery->options.waits, TURN_WATCHED, sample);
    if (!sleeper_sample(&sleeper, refinery->scene.stacks.arch[0], sample))
        return;
    sample->misc = misc_with_cut(0, CUT_UNCOPIED);
    if (sleeper.stack)
        add_stack_of_wait(refinery, &copying, sample);
    waits_add(refinery->options.waits, TURN_ASLEEP, sample);
}

static bool take(Refinery *refinery, const Record *record)
{
    const RefineryOptions *options = &refinery->options;
    const Event *event = header_event_of(options->raw, record);
    Sample thread;
    if (event && record->type == PERF_RECORD_SAMPLE)
        return take_sample(refinery, record, event);
    if (switches_is_thread_note(record, &thread)) {
        take_thread_note(refinery, &thread);
        return true;
    }
    return event && options->waits &&
           switches_take(options->waits, record, event,
                         event_wait_kind(options->stored->pdata[event->index]));
}

static void hear_of_present(Refinery *refinery)
{
    g_autoptr(GBytes) present = g_steal_pointer(&refinery->present);
    scene_open(&refinery->scene, bytes_view(present),
               refinery->earlier ? &refinery->earlier->scene : NULL);
    g_clear_pointer(&refinery->earlier, refinery_free);
}

static void see_times_of_waits(Refinery *refinery, guint start)
{
    const GByteArray *out = refinery->out;
    Cursor waits = cursor_over(bytes_from(out, start), false);
    Sample sample;
    for (Record record; record_next(&waits, &record);) {
        const Event *event = header_event_of(refinery->options.raw, &record);
        sample_decode(&record, refinery->options.stored->pdata[event->index], &sample);
        see_time(refinery, sample.time - sample.period);
        see_time(refinery, sample.time);
    }
}

Bytes refinery_run(Refinery *refinery, GByteArray *records)
{
    GByteArray *out = g_byte_array_set_size(refinery->out, 0);
    if (refinery->present)
        hear_of_present(refinery);
    scene_advance(&refinery->scene, bytes_in(records), out);
    Cursor rest = cursor_over(bytes_in(records), false);
    for (Record record; record_next(&rest, &record);)
        if (!take(refinery, &record) && refinery->rewrites)
            pack_bytes(out, record.bytes, record.size);
    if (refinery->options.waits) {
        const guint start = out->len;
        waits_settle(refinery->options.waits, refinery->scene.latest_before, out);
        see_times_of_waits(refinery, start);
    }
    scene_tidy(&refinery->scene);
    holdings_take_records(refinery->scene.holdings, false, out);
    return bytes_in(refinery->rewrites ? out : g_byte_array_append(records, out->data, out->len));
}

/* At the end of a round, readers pass on all that is no later than the round before. */
bool refinery_end_round(Refinery *refinery)
{
    const Waits *waits = refinery->options.waits;
    if (!waits)
        return true;
    const u64 latest = MAX(refinery->scene.latest, refinery->last_sample);
    if (refinery->released == latest || waits_earliest_pending(waits) < refinery->marked)
        return false;
    refinery->released = refinery->marked;
    refinery->marked = latest;
    return true;
}

Bytes refinery_flush(Refinery *refinery, u64 time)
{
    GByteArray *out = g_byte_array_set_size(refinery->out, 0);
    if (refinery->options.waits)
        waits_cut(refinery->options.waits, time, out);
    see_times_of_waits(refinery, 0);
    holdings_take_records(refinery->scene.holdings, true, out);
    return bytes_in(out);
}

/* The file is made whole first, as filling the cache takes a while. */
bool refinery_finish(Refinery *refinery, Writer *writer, GError **error)
{
    if (!writer_finish(writer, error))
        return false;
    const u64 times[] = {MIN(refinery->first_sample, refinery->last_sample), refinery->last_sample};
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, g_bytes_new(times, sizeof times));
    writer_set_feature(writer, FEATURE_BUILD_ID, holdings_finish(refinery->scene.holdings));
    if (writer_finish(writer, error))
        return true;
    /* The longer table has overwritten the old one, for which there is still room. */
    writer_set_feature(writer, FEATURE_BUILD_ID, NULL);
    writer_set_feature(writer, FEATURE_SAMPLE_TIME, NULL);
    if (writer_finish(writer, NULL))
        g_prefix_error(error, "it is whole, but its list of build ids could not be added: ");
    return false;
}

const GError *refinery_cache_trouble(const Refinery *refinery)
{
    return holdings_trouble(refinery->scene.holdings);
}
