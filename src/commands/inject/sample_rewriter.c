#include "commands/inject/sample_rewriter.h"

#include "commands/inject/sample_pieces.h"
#include "perfdata/pack.h"
#include "perfdata/sample_edit.h"

/* Any word of these may be an address. */
#define OPAQUE_FIELDS                                                         \
    (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER | \
     PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_AUX)

enum {
    LARGEST_RECORD = RECORD_MAX_SIZE / sizeof(u64) * sizeof(u64),
    BRANCH_SIZE = 3 * sizeof(u64)
};

void sample_rewriter_init(SampleRewriter *rewriter)
{
    rewriter->chain = g_byte_array_new();
    rewriter->branches = g_byte_array_new();
}

void sample_rewriter_clear(SampleRewriter *rewriter)
{
    g_byte_array_unref(rewriter->chain);
    g_byte_array_unref(rewriter->branches);
}

Attr sample_rewriter_attr(const SampleRewriter *rewriter, const Event *event)
{
    Attr attr = event->attr;
    /* The size of the copies stays, as it does when `record` unwinds them. */
    if (rewriter->unwinds && attr_copies_stacks(&attr)) {
        attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr.flags &= ~ATTR_EXCLUDE_CALLCHAIN_USER;
    }
    if (rewriter->shuffle) {
        attr.sample_regs_user = attr_was_converted(&attr) ? attr.sample_regs_user : 0;
        attr.sample_type &= ~(u64)OPAQUE_FIELDS;
        attr.sample_regs_intr = 0;
        attr.config1 = attr.type == PERF_TYPE_BREAKPOINT ? 0 : attr.config1;
    }
    if (rewriter->weighs_switches && g_strcmp0(event->name, "sched:sched_switch") == 0)
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    return attr;
}

/* Packs the kernel's part of the chain as it is, and then the user's frames, in at most `room`
 * bytes. The marker is repeated before an address that is not a return address. */
static CutReason pack_unwound_chain(Worker *worker, Stack *stack, size_t room, GByteArray *chain)
{
    const Sample *sample = &worker->sample;
    *stack = (Stack){.frames = stack->frames, .addresses = stack->addresses, .limit = stack->limit};
    stack_reader_read(&worker->stacks, &worker->event->attr, sample, (Words){0}, stack);
    pack_u64(chain, 0);
    for (u32 i = 0; i < sample->chain.count && words_at(sample->chain, i) != PERF_CONTEXT_USER &&
                    words_at(sample->chain, i) != CONTEXT_USER_DEFERRED;
         i++)
        pack_u64(chain, words_at(sample->chain, i));
    CutReason cut = stack->cut;
    bool is_first = true;
    for (u32 i = 0; i < stack->depth; i++) {
        const Frame frame = stack->frames[i];
        if (frame.cpu_mode != PERF_RECORD_MISC_USER)
            continue;
        if (chain->len + 2 * sizeof(u64) > room) {
            cut = CUT_BY_DEPTH;
            break;
        }
        if (is_first || (frame.kind == FRAME_EXACT && frame.binary != UNKNOWN_BINARY))
            pack_u64(chain, PERF_CONTEXT_USER);
        pack_u64(chain, stack->addresses[i]);
        is_first = false;
    }
    memcpy(chain->data, &(u64){chain->len / sizeof(u64) - 1}, sizeof(u64));
    return cut;
}

/* Makes the piece refer to a copy, and returns that. */
static u8 *make_writable(Bytes *piece, GByteArray *space)
{
    if (piece->data != space->data)
        pack_bytes(g_byte_array_set_size(space, 0), piece->data, piece->size);
    *piece = bytes_in(space);
    return space->data;
}

/* `words` has room for the sample's ip and address. */
static void shuffle_pieces(const SampleRewriter *rewriter, Worker *worker, SamplePieces *pieces,
                           u64 *words)
{
    AddressShuffle *shuffle = rewriter->shuffle;
    const Sample *sample = &worker->sample;
    words[0] = sample->ip;
    words[1] = sample->address;
    address_shuffle_word(shuffle, worker, (u8 *)&words[0]);
    address_shuffle_word(shuffle, worker, (u8 *)&words[1]);
    *sample_piece(pieces, PERF_SAMPLE_IP) = bytes_of(&words[0], sizeof(u64));
    *sample_piece(pieces, PERF_SAMPLE_ADDR) = bytes_of(&words[1], sizeof(u64));
    Bytes *chain = sample_piece(pieces, PERF_SAMPLE_CALLCHAIN);
    if (chain->size)
        address_shuffle_chain(shuffle, worker, make_writable(chain, rewriter->chain) + sizeof(u64),
                              chain->size / sizeof(u64) - 1);
    if (sample_branch_count(sample)) {
        Bytes *branches = sample_piece(pieces, PERF_SAMPLE_BRANCH_STACK);
        const size_t first = (size_t)(sample->branches.data - branches->data);
        u8 *branch = make_writable(branches, rewriter->branches) + first;
        for (u32 i = 0; i < sample_branch_count(sample); i++, branch += BRANCH_SIZE) {
            address_shuffle_word(shuffle, worker, branch);
            address_shuffle_word(shuffle, worker, branch + sizeof(u64));
        }
    }
    pieces->rest = (Bytes){0}; /* a sleep's cause has the address of its lock */
}

bool sample_rewriter_pack(SampleRewriter *rewriter, Worker *worker, const Attr *stored,
                          Stack *stack, GByteArray *out)
{
    const Record *record = &worker->current->record;
    const Attr *attr = &worker->event->attr;
    const u64 type = stored->sample_type;
    if (type == attr->sample_type && !rewriter->shuffle) {
        pack_bytes(out, record->bytes, record->size);
        return true;
    }
    SamplePieces pieces;
    sample_pieces_split(&pieces, record, &worker->sample, attr);
    *sample_piece(&pieces, PERF_SAMPLE_PERIOD) = bytes_of(&worker->sample.period, sizeof(u64));
    u16 misc = record->misc;
    if (rewriter->unwinds && attr_copies_stacks(attr)) {
        const size_t others = sample_pieces_size(&pieces, type & ~(u64)PERF_SAMPLE_CALLCHAIN);
        GByteArray *chain = g_byte_array_set_size(rewriter->chain, 0);
        const CutReason cut =
            pack_unwound_chain(worker, stack, saturating_subtract(LARGEST_RECORD, others), chain);
        misc = misc_with_cut(misc, cut ? sample_cut(&worker->sample) ?: cut : CUT_NONE);
        *sample_piece(&pieces, PERF_SAMPLE_CALLCHAIN) = bytes_in(chain);
    }
    u64 words[2];
    if (rewriter->shuffle)
        shuffle_pieces(rewriter, worker, &pieces, words);
    if (sample_pieces_size(&pieces, type) > LARGEST_RECORD)
        return false;
    sample_pieces_pack(&pieces, type, misc, out);
    return true;
}
