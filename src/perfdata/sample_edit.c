#include "perfdata/sample_edit.h"

#include "perfdata/pack.h"

static Bytes between(const u8 *start, const u8 *end)
{
    return bytes_of(start, (size_t)(end - start));
}

/* Packs a record from pieces of whole words. It grows `out` once, as this runs for each sample. */
static inline void pack_pieces(GByteArray *out, u32 type, u16 misc, const Bytes *pieces,
                               size_t count)
{
    struct perf_event_header header = {.type = type, .misc = misc, .size = sizeof header};
    for (size_t i = 0; i < count; i++)
        header.size += (u16)pieces[i].size;
    const guint start = out->len;
    u8 *at = mempcpy(g_byte_array_set_size(out, start + header.size)->data + start, &header,
                     sizeof header);
    for (size_t i = 0; i < count; i++)
        at = mempcpy(at, pieces[i].data, pieces[i].size);
}

/* A stack copy is laid out as its size, its bytes, and, if the size is not 0, the size in use. */
static const u8 *copy_start(const Sample *sample)
{
    return sample->stack.data - sizeof(u64);
}

static const u8 *copy_end(const Sample *sample)
{
    const u64 size = load_u64(copy_start(sample), false);
    return sample->stack.data + size + (size ? sizeof(u64) : 0);
}

void sample_pack_trimmed(GByteArray *out, const Record *record, const Sample *sample, size_t most)
{
    const u64 size = MIN(sample->stack.size, most) & -sizeof(u64);
    const CutReason cut = sample->stack.size > most ? CUT_BY_OVERLOAD : CUT_NONE;
    const Bytes pieces[] = {between(record_body(record).at, copy_start(sample)),
                            bytes_of(&size, sizeof size), bytes_of(sample->stack.data, size),
                            bytes_of(&size, size ? sizeof size : 0),
                            between(copy_end(sample), record_body(record).end)};
    pack_pieces(out, record->type, misc_with_cut(record->misc, cut), pieces, G_N_ELEMENTS(pieces));
}

void sample_set_period(u8 *record, const Attr *attr, u64 period)
{
    memcpy(record + sample_layout(attr->sample_type | PERF_SAMPLE_PERIOD).period, &period,
           sizeof period);
}

size_t sample_chain_room(const Record *record, const Sample *sample)
{
    const size_t rest = record->size - (size_t)(copy_end(sample) - copy_start(sample));
    return (RECORD_MAX_SIZE - rest) / sizeof(u64) + sample->chain.count;
}

void sample_pack_unwound(GByteArray *out, const Record *record, const Sample *sample,
                         const Attr *stored, Words chain, CutReason cut)
{
    const size_t dropped_words =
        stored->sample_type & PERF_SAMPLE_REGS_USER ? 0 : 1 + sample->user_registers.values.count;
    const u64 count = chain.count;
    const Bytes pieces[] = {between(record_body(record).at, sample->chain.data - sizeof(u64)),
                            bytes_of(&count, sizeof count),
                            bytes_of(chain.data, count * sizeof(u64)),
                            between(sample->chain.data + sample->chain.count * sizeof(u64),
                                    copy_start(sample) - dropped_words * sizeof(u64)),
                            between(copy_end(sample), record_body(record).end)};
    pack_pieces(out, record->type, misc_with_cut(record->misc, cut), pieces, G_N_ELEMENTS(pieces));
}

ALWAYS_INLINE u8 *put_if(u8 *at, bool is_present, u64 value)
{
    memcpy(at, &value, sizeof value);
    return at + (is_present ? sizeof value : 0);
}

ALWAYS_INLINE u8 *put_pair_if(u8 *at, bool is_present, i32 first, i32 second)
{
    return put_if(at, is_present, load_u64((const u8 *)(const i32[]){first, second}, false));
}

static u8 *put_words(u8 *at, u64 count, Words words)
{
    at = put_if(at, true, count);
    return words.count ? mempcpy(at, words.data, words.count * sizeof(u64)) : at;
}

static inline u64 first_id(const Event *event)
{
    return event->ids->len ? g_array_index(event->ids, u64, 0) : 0;
}

void sample_pack_plain(GByteArray *out, const Event *event, const Sample *sample)
{
    enum { MOST_OTHER_WORDS = 18 };
    const u64 type = event->attr.sample_type, id = first_id(event);
    const guint start = out->len;
    const size_t most_words =
        MOST_OTHER_WORDS + (size_t)sample->chain.count + sample->branches.count;
    u8 *first =
        g_byte_array_set_size(out, start + most_words * sizeof(u64) + sample->raw.size)->data +
        start;
    u8 *at = put_if(first + RECORD_HEADER_SIZE, type & PERF_SAMPLE_IDENTIFIER, id);
    at = put_if(at, type & PERF_SAMPLE_IP, sample->ip);
    at = put_pair_if(at, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
    at = put_if(at, type & PERF_SAMPLE_TIME, sample->time);
    at = put_if(at, type & PERF_SAMPLE_ADDR, sample->address);
    at = put_if(at, type & PERF_SAMPLE_ID, id);
    at = put_if(at, type & PERF_SAMPLE_STREAM_ID, id);
    at = put_pair_if(at, type & PERF_SAMPLE_CPU, sample->cpu, 0);
    at = put_if(at, type & PERF_SAMPLE_PERIOD, sample->period);
    if (type & PERF_SAMPLE_CALLCHAIN)
        at = put_words(at, sample->chain.count, sample->chain);
    if (type & PERF_SAMPLE_RAW)
        at = mempcpy(mempcpy(at, &(u32){(u32)sample->raw.size}, sizeof(u32)), sample->raw.data,
                     sample->raw.size);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        at = put_words(at, sample_branch_count(sample), sample->branches);
    at = put_if(at, type & PERF_SAMPLE_WEIGHT, sample->weight);
    at = put_if(at, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
    at = put_if(at, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
    at = put_if(at, type & PERF_SAMPLE_CGROUP, sample->cgroup);
    const struct perf_event_header header = {
        .type = PERF_RECORD_SAMPLE, .misc = sample->misc, .size = (u16)(at - first)};
    memcpy(first, &header, sizeof header);
    out->len = start + header.size;
}

void sample_pack_trailer(GByteArray *out, const Event *event, const Sample *sample)
{
    const u64 type = event->attr.flags & ATTR_SAMPLE_ID_ALL ? event->attr.sample_type : 0;
    const u64 id = first_id(event);
    u8 words[7 * sizeof(u64)];
    u8 *at = put_pair_if(words, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
    at = put_if(at, type & PERF_SAMPLE_TIME, sample->time);
    at = put_if(at, type & PERF_SAMPLE_ID, id);
    at = put_if(at, type & PERF_SAMPLE_STREAM_ID, id);
    at = put_pair_if(at, type & PERF_SAMPLE_CPU, sample->cpu, 0);
    at = put_if(at, type & PERF_SAMPLE_IDENTIFIER, id);
    pack_bytes(out, words, (size_t)(at - words));
}
