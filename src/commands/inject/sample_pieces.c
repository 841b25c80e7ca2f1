#include "commands/inject/sample_pieces.h"

#include "perfdata/pack.h"

static const u64 order[] = {
    PERF_SAMPLE_IDENTIFIER,
    PERF_SAMPLE_IP,
    PERF_SAMPLE_TID,
    PERF_SAMPLE_TIME,
    PERF_SAMPLE_ADDR,
    PERF_SAMPLE_ID,
    PERF_SAMPLE_STREAM_ID,
    PERF_SAMPLE_CPU,
    PERF_SAMPLE_PERIOD,
    PERF_SAMPLE_READ,
    PERF_SAMPLE_CALLCHAIN,
    PERF_SAMPLE_RAW,
    PERF_SAMPLE_BRANCH_STACK,
    PERF_SAMPLE_REGS_USER,
    PERF_SAMPLE_STACK_USER,
    PERF_SAMPLE_WEIGHT,
    PERF_SAMPLE_WEIGHT_STRUCT,
    PERF_SAMPLE_DATA_SRC,
    PERF_SAMPLE_TRANSACTION,
    PERF_SAMPLE_REGS_INTR,
    PERF_SAMPLE_PHYS_ADDR,
    PERF_SAMPLE_CGROUP,
    PERF_SAMPLE_DATA_PAGE_SIZE,
    PERF_SAMPLE_CODE_PAGE_SIZE,
    PERF_SAMPLE_AUX,
    0,
};

static size_t size_up_to_end_of(Cursor field, Words words)
{
    return (size_t)(words.data - field.at) + words.count * sizeof(u64);
}

static size_t field_size(u64 bit, Cursor field, const Sample *sample, const Attr *attr)
{
    const size_t word = sizeof(u64);
    switch (bit) {
    case PERF_SAMPLE_READ:
        return size_up_to_end_of(field, sample->counters);
    case PERF_SAMPLE_CALLCHAIN:
        return word * (1 + sample->chain.count);
    case PERF_SAMPLE_RAW:
        return sizeof(u32) + sample->raw.size;
    case PERF_SAMPLE_BRANCH_STACK:
        return size_up_to_end_of(field, sample->branches) +
               (attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS
                    ? word * sample_branch_count(sample)
                    : 0);
    case PERF_SAMPLE_REGS_USER:
        return word * (1 + sample->user_registers.values.count);
    case PERF_SAMPLE_REGS_INTR:
        return word * (1 + sample->interrupt_registers.values.count);
    case PERF_SAMPLE_STACK_USER: {
        const size_t size = (size_t)cursor_u64(&field);
        return word + size + (size ? word : 0);
    }
    case PERF_SAMPLE_WEIGHT_STRUCT:
        return attr->sample_type & PERF_SAMPLE_WEIGHT ? 0 : word;
    case PERF_SAMPLE_AUX:
        return word + (size_t)cursor_u64(&field);
    default:
        return word;
    }
}

void sample_pieces_split(SamplePieces *pieces, const Record *record, const Sample *sample,
                         const Attr *attr)
{
    Cursor body = record_body(record);
    for (const u64 *bit = order; *bit; bit++)
        *sample_piece(pieces, *bit) =
            attr->sample_type & *bit ? cursor_bytes(&body, field_size(*bit, body, sample, attr))
                                     : (Bytes){0};
    pieces->rest = cursor_bytes(&body, cursor_left(&body));
}

size_t sample_pieces_size(const SamplePieces *pieces, u64 type)
{
    size_t size = RECORD_HEADER_SIZE + pieces->rest.size;
    for (const u64 *bit = order; *bit; bit++)
        size += type & *bit ? pieces->fields[__builtin_ctzll(*bit)].size : 0;
    return size;
}

void sample_pieces_pack(const SamplePieces *pieces, u64 type, u16 misc, GByteArray *out)
{
    const size_t start = pack_record_start(out, PERF_RECORD_SAMPLE, misc);
    for (const u64 *bit = order; *bit; bit++) {
        const Bytes field = pieces->fields[__builtin_ctzll(*bit)];
        if (type & *bit)
            pack_bytes(out, field.data, field.size);
    }
    pack_bytes(out, pieces->rest.data, pieces->rest.size);
    pack_record_end(out, start, NULL);
}
