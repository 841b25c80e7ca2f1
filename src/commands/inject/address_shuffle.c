#include "commands/inject/address_shuffle.h"

/* No process has such addresses, so a JIT map that is still there cannot misname them. */
#define FIRST_USER_ADDRESS BIT(47)
#define FIRST_KERNEL_ADDRESS UINT64_C(0xffff900000000000)
/* Where the kernel's address was hidden, its mapping is of all memory. */
#define LARGEST_MAPPING BIT(40)

enum { ALIGNMENT = 64 << 10 };

/* Where a mapping now is. */
typedef struct {
    u64 start, size;
} MovedRange;

void address_shuffle_init(AddressShuffle *shuffle)
{
    *shuffle = (AddressShuffle){.moves = intern_table_new(sizeof(MovedRange)),
                                .next = {FIRST_USER_ADDRESS, FIRST_KERNEL_ADDRESS}};
}

void address_shuffle_clear(AddressShuffle *shuffle)
{
    g_clear_pointer(&shuffle->moves, intern_table_free);
}

/* Every process uses one table, so a child's inherited mappings need no care. Mappings that
 * overlapped are apart afterwards, and each address follows the one that it was in. The kernel's
 * are known by their starts alone, as the model may end one sooner than its record does. */
u64 address_shuffle_within(AddressShuffle *shuffle, u64 address, u64 start, u64 end, bool is_kernel)
{
    const u64 size = MIN(end - start, LARGEST_MAPPING), key[] = {start, is_kernel ? 0 : size};
    MovedRange *moved = intern(shuffle->moves, key, sizeof key);
    if (!moved->start || size > moved->size) {
        *moved = (MovedRange){.start = shuffle->next[is_kernel], .size = size};
        shuffle->next[is_kernel] += (size / ALIGNMENT + 2) * ALIGNMENT;
    }
    return address - start <= size ? moved->start + (address - start) : 0;
}

void address_shuffle_mmap(AddressShuffle *shuffle, MmapRecord *mmap, bool is_kernel)
{
    const u64 start = mmap->start;
    if (!start)
        return;
    mmap->size = MIN(mmap->size, MIN(LARGEST_MAPPING, UINT64_MAX - start));
    mmap->start = address_shuffle_within(shuffle, start, start, start + mmap->size, is_kernel);
    /* For the kernel and for plain memory, the offset is an address too. */
    if (mmap->file_offset && (mmap->path[0] != '/' || g_str_has_prefix(mmap->path, "//")))
        mmap->file_offset =
            mmap->start +
            (is_kernel && mmap->file_offset - start < mmap->size ? mmap->file_offset - start : 0);
}

/* A return address may be just past its mapping. */
static u64 moved_address(AddressShuffle *shuffle, Worker *worker, u64 address, bool follows_call)
{
    static const u16 modes[] = {PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL};
    u64 moved = 0;
    for (size_t i = 0; address && !moved && i < G_N_ELEMENTS(modes); i++) {
        Locator *locator = &worker->stacks.locator;
        const Mapping *mapping = locator_mapping(locator, modes[i], address - follows_call);
        if (mapping && mapping->start)
            moved = address_shuffle_within(shuffle, address, mapping->start, mapping->end,
                                           modes[i] == PERF_RECORD_MISC_KERNEL);
    }
    shuffle->unmapped += address && !moved;
    return moved;
}

void address_shuffle_word(AddressShuffle *shuffle, Worker *worker, u8 *word)
{
    const u64 moved = moved_address(shuffle, worker, load_u64(word, false), false);
    memcpy(word, &moved, sizeof moved);
}

void address_shuffle_chain(AddressShuffle *shuffle, Worker *worker, u8 *words, size_t count)
{
    bool follows_call = false;
    for (u8 *word = words; word < words + count * sizeof(u64); word += sizeof(u64)) {
        const u64 address = load_u64(word, false);
        if (address == CONTEXT_USER_DEFERRED) /* a cookie follows */
            return;
        if (address < PERF_CONTEXT_MAX)
            memcpy(word, &(u64){moved_address(shuffle, worker, address, follows_call)},
                   sizeof(u64));
        follows_call = address < PERF_CONTEXT_MAX;
    }
}

bool address_shuffle_record(AddressShuffle *shuffle, Worker *worker, u8 *copy)
{
    const Record *record = &worker->current->record;
    KsymbolRecord symbol;
    DeferredRecord deferred;
    switch (record->type) {
    case PERF_RECORD_KSYMBOL:
        if (!record_decode_ksymbol(record, &symbol))
            return false;
        symbol.start = address_shuffle_within(shuffle, symbol.start, symbol.start,
                                              symbol.start + symbol.size, true);
        memcpy(copy + RECORD_HEADER_SIZE, &symbol.start, sizeof symbol.start);
        return true;
    case RECORD_CALLCHAIN_DEFERRED:
        if (!record_decode_deferred(record, &deferred))
            return false;
        if (deferred.chain.count)
            address_shuffle_chain(shuffle, worker, copy + (deferred.chain.data - record->bytes),
                                  deferred.chain.count);
        return true;
    case PERF_RECORD_MMAP: /* a damaged one */
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_TEXT_POKE:
    case RECORD_AUXTRACE_ERROR:
        return false;
    default:
        return record_type_name(record->type);
    }
}
