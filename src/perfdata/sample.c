#include "perfdata/sample.h"

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Those up to `raw`. */
#define USUAL_FIELDS (LEADING_FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

static inline unsigned count_bits(u64 bits)
{
    unsigned count = 0; /* the masks are sparse, and a popcount instruction cannot be assumed */
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

static inline u64 word_if(Cursor *body, bool present)
{
    return present ? cursor_u64(body) : 0;
}

static unsigned counter_width(u64 read_format)
{
    return 1 + count_bits(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static Words decode_counters(Cursor *body, u64 format)
{
    unsigned times = count_bits(format & READ_TIMES);
    if (!(format & PERF_FORMAT_GROUP))
        return cursor_words(body, 1, counter_width(format) + times);
    u64 members = cursor_u64(body);
    cursor_words(body, times, 1);
    return cursor_words(body, members, counter_width(format));
}

static Words decode_branches(Cursor *body, u64 branch_type)
{
    u64 count = cursor_u64(body);
    word_if(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    Words branches = cursor_words(body, count, 3);
    if (branch_type & BRANCH_SAMPLE_COUNTERS)
        cursor_words(body, count, 1);
    return branches;
}

static SampleRegisters decode_registers(Cursor *body, u64 mask)
{
    u64 abi = cursor_u64(body);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return (SampleRegisters){0};
    return (SampleRegisters){
        .abi = abi, .mask = mask, .values = cursor_words(body, count_bits(mask), 1)};
}

static Bytes decode_stack(Cursor *body)
{
    Bytes stack = cursor_bytes(body, cursor_u64(body));
    u64 used = word_if(body, stack.size);
    if (used > stack.size)
        cursor_fail(body);
    return bytes_slice(stack, 0, used);
}

static inline void decode_thread(Cursor *body, u64 type, Sample *sample)
{
    sample->pid = type & PERF_SAMPLE_TID ? (i32)cursor_u32(body) : -1;
    sample->tid = type & PERF_SAMPLE_TID ? (i32)cursor_u32(body) : -1;
}

static inline i32 decode_cpu(Cursor *body, u64 type)
{
    if (!(type & PERF_SAMPLE_CPU))
        return -1;
    i32 cpu = (i32)cursor_u32(body);
    cursor_skip(body, sizeof(u32));
    return cpu;
}

/* The fields are in the kernel's order, which is not the order of their bits. */
bool sample_decode(const Record *record, const Event *event, Sample *sample)
{
    const Attr *attr = &event->attr;
    const u64 type = attr->sample_type;
    Cursor body = record_body(record);

    sample->misc = record->misc;
    sample->id = word_if(&body, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&body, type & PERF_SAMPLE_IP);
    decode_thread(&body, type, sample);
    sample->time = word_if(&body, type & PERF_SAMPLE_TIME);
    sample->address = word_if(&body, type & PERF_SAMPLE_ADDR);
    if (type & PERF_SAMPLE_ID)
        sample->id = cursor_u64(&body);
    word_if(&body, type & PERF_SAMPLE_STREAM_ID);
    sample->cpu = decode_cpu(&body, type);
    sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : attr->period;
    sample->counters =
        type & PERF_SAMPLE_READ ? decode_counters(&body, attr->read_format) : (Words){0};
    sample->chain =
        type & PERF_SAMPLE_CALLCHAIN ? cursor_words(&body, cursor_u64(&body), 1) : (Words){0};
    sample->raw = type & PERF_SAMPLE_RAW ? cursor_bytes(&body, cursor_u32(&body)) : (Bytes){0};
    if (G_LIKELY(!(type & ~USUAL_FIELDS))) {
        memset(&sample->branches, 0, sizeof *sample - offsetof(Sample, branches));
        return !body.overrun;
    }
    sample->branches = type & PERF_SAMPLE_BRANCH_STACK
                           ? decode_branches(&body, attr->branch_sample_type)
                           : (Words){0};
    sample->user_registers = type & PERF_SAMPLE_REGS_USER
                                 ? decode_registers(&body, attr->sample_regs_user)
                                 : (SampleRegisters){0};
    sample->stack = type & PERF_SAMPLE_STACK_USER ? decode_stack(&body) : (Bytes){0};

    u64 weight = word_if(&body, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    bool in_parts = type & PERF_SAMPLE_WEIGHT_STRUCT;
    sample->weight = in_parts ? (u32)weight : weight;
    sample->instruction_latency = in_parts ? (u16)(weight >> 32) : 0;
    sample->retire_latency = in_parts ? (u16)(weight >> 48) : 0;

    sample->data_source = word_if(&body, type & PERF_SAMPLE_DATA_SRC);
    sample->transaction = word_if(&body, type & PERF_SAMPLE_TRANSACTION);
    sample->interrupt_registers = type & PERF_SAMPLE_REGS_INTR
                                      ? decode_registers(&body, attr->sample_regs_intr)
                                      : (SampleRegisters){0};
    sample->physical_address = word_if(&body, type & PERF_SAMPLE_PHYS_ADDR);
    sample->cgroup = word_if(&body, type & PERF_SAMPLE_CGROUP);
    sample->data_page_size = word_if(&body, type & PERF_SAMPLE_DATA_PAGE_SIZE);
    sample->code_page_size = word_if(&body, type & PERF_SAMPLE_CODE_PAGE_SIZE);
    cursor_skip(&body, word_if(&body, type & PERF_SAMPLE_AUX));
    return !body.overrun;
}

static u8 place_word(u8 *end, bool present)
{
    const u8 at = *end;
    *end += present ? sizeof(u64) : 0;
    return present ? at : 0;
}

SampleLayout sample_layout(u64 type)
{
    SampleLayout at = {.rest = RECORD_HEADER_SIZE};
    place_word(&at.rest, type & PERF_SAMPLE_IDENTIFIER);
    at.ip = place_word(&at.rest, type & PERF_SAMPLE_IP);
    at.thread = place_word(&at.rest, type & PERF_SAMPLE_TID);
    at.time = place_word(&at.rest, type & PERF_SAMPLE_TIME);
    place_word(&at.rest, type & PERF_SAMPLE_ADDR);
    place_word(&at.rest, type & PERF_SAMPLE_ID);
    place_word(&at.rest, type & PERF_SAMPLE_STREAM_ID);
    at.cpu = place_word(&at.rest, type & PERF_SAMPLE_CPU);
    at.period = place_word(&at.rest, type & PERF_SAMPLE_PERIOD);
    return at;
}

size_t sample_trailer_size(const Event *event)
{
    const Attr *attr = &event->attr;
    return attr->flags & ATTR_SAMPLE_ID_ALL
               ? sizeof(u64) * count_bits(attr->sample_type & TRAILER_FIELDS)
               : 0;
}

static Cursor trailer_of(const Record *record, const Event *event)
{
    Cursor body = record_body(record);
    size_t size = sample_trailer_size(event);
    if (record->type >= RECORD_ATTR || !(event->attr.flags & ATTR_SAMPLE_ID_ALL) ||
        size > cursor_left(&body))
        cursor_fail(&body);
    else
        body.at = body.end - size;
    return body;
}

void sample_decode_trailer(const Record *record, const Event *event, Sample *sample)
{
    Cursor trailer = trailer_of(record, event);
    u64 type = trailer.overrun ? 0 : event->attr.sample_type;
    *sample = (Sample){.misc = record->misc};
    decode_thread(&trailer, type, sample);
    sample->time = word_if(&trailer, type & PERF_SAMPLE_TIME);
    sample->id = word_if(&trailer, type & PERF_SAMPLE_ID);
    word_if(&trailer, type & PERF_SAMPLE_STREAM_ID);
    sample->cpu = decode_cpu(&trailer, type);
}

u64 trailer_time(Record record, const Event *event)
{
    Cursor trailer = trailer_of(&record, event);
    word_if(&trailer, event->attr.sample_type & PERF_SAMPLE_TID);
    return word_if(&trailer, event->attr.sample_type & PERF_SAMPLE_TIME);
}

ThreadId record_thread(const Record *record, const Event *event)
{
    const u64 type = event->attr.sample_type;
    Cursor fields = record_body(record);
    if (record->type == PERF_RECORD_SAMPLE) {
        word_if(&fields, type & PERF_SAMPLE_IDENTIFIER);
        word_if(&fields, type & PERF_SAMPLE_IP);
    } else {
        fields = trailer_of(record, event);
    }
    Sample sample;
    decode_thread(&fields, fields.overrun ? 0 : type, &sample);
    return (ThreadId){.pid = sample.pid, .tid = sample.tid};
}

/* A bit-field of a branch's flags, given as a little-endian compiler places it. */
static unsigned branch_field(u64 flags, bool big_endian, unsigned shift, unsigned width)
{
    return (unsigned)(flags >> (big_endian ? 64 - shift - width : shift) & (BIT(width) - 1));
}

Branch sample_branch(const Sample *sample, u32 index)
{
    size_t first = 3 * (size_t)index;
    u64 flags = words_at(sample->branches, first + 2);
    bool big_endian = sample->branches.swap != HOST_IS_BIG_ENDIAN;
    return (Branch){
        .from = words_at(sample->branches, first),
        .to = words_at(sample->branches, first + 1),
        .mispredicted = branch_field(flags, big_endian, 0, 1),
        .predicted = branch_field(flags, big_endian, 1, 1),
        .in_transaction = branch_field(flags, big_endian, 2, 1),
        .aborted = branch_field(flags, big_endian, 3, 1),
        .cycles = (u16)branch_field(flags, big_endian, 4, 16),
        .type = (u8)branch_field(flags, big_endian, 20, 4),
    };
}

bool sample_decode_read(const Record *record, const Event *event, Sample *sample)
{
    Cursor body = record_body(record);
    sample->pid = (i32)cursor_u32(&body);
    sample->tid = (i32)cursor_u32(&body);
    sample->counters = decode_counters(&body, event->attr.read_format);
    return !body.overrun;
}

u32 sample_counter_count(const Sample *sample, const Event *event)
{
    u64 format = event->attr.read_format;
    return format & PERF_FORMAT_GROUP ? sample->counters.count / counter_width(format)
                                      : sample->counters.count > 0;
}

CounterValue sample_counter(const Sample *sample, const Event *event, u32 index)
{
    u64 format = event->attr.read_format;
    size_t value = (size_t)index * counter_width(format);
    size_t id = value + 1 + (format & PERF_FORMAT_GROUP ? 0 : count_bits(format & READ_TIMES));
    return (CounterValue){.id = format & PERF_FORMAT_ID ? words_at(sample->counters, id) : 0,
                          .value = words_at(sample->counters, value)};
}

bool sample_register(const SampleRegisters *registers, unsigned number, u64 *value)
{
    if (!(registers->mask & BIT(number)))
        return false;
    *value = words_at(registers->values,
                      (size_t)__builtin_popcountll(registers->mask & (BIT(number) - 1)));
    return true;
}

u64 branch_flags_encode(bool in_transaction, bool aborted)
{
    return HOST_IS_BIG_ENDIAN ? (u64)in_transaction << 61 | (u64)aborted << 60
                              : (u64)in_transaction << 2 | (u64)aborted << 3;
}
