#include "perfdata/spe/packets.h"

#include "perfdata/data_source.h"

/* As in the Arm Architecture Reference Manual, "Statistical Profiling Extension Sample Record
 * Specification". */
enum { PADDING = 0x00, END = 0x01, TIME_STAMP = 0x71, ADDRESS_BITS = 56 };
enum { ADDRESS_OF_CODE = 0, ADDRESS_OF_DATA = 2, ADDRESS_IN_RAM = 3 };
enum { TOTAL_LATENCY = 0, CLASS_LOAD_OR_STORE = 1 };
enum {
    L1_ACCESS = 1 << 2,
    L1_REFILL = 1 << 3,
    TLB_ACCESS = 1 << 4,
    TLB_WALK = 1 << 5,
    LAST_LEVEL_ACCESS = 1 << 8,
    LAST_LEVEL_MISS = 1 << 9,
    REMOTE_ACCESS = 1 << 10,
    L2_ACCESS = 1 << 19,
    L2_MISS = 1 << 20,
    FOUND_MODIFIED = 1 << 21,
};

static void take_address(SpeOperation *operation, unsigned index, u64 payload)
{
    const unsigned level = payload >> 61 & 3;
    if (index == ADDRESS_OF_CODE) {
        operation->ip = sign_extend(payload, ADDRESS_BITS);
        operation->is_in_kernel = level > 0;
        operation->has_ip = true;
    } else if (index == ADDRESS_OF_DATA) { /* without its tag */
        operation->address = sign_extend(payload, ADDRESS_BITS);
    } else if (index == ADDRESS_IN_RAM) {
        operation->physical_address = narrow(payload, ADDRESS_BITS, false);
    }
}

/* Returns false for an invalid header. `index` combines the bits of both bytes of an extended
 * header. */
static bool take_packet(SpeOperation *operation, u8 header, unsigned index, u64 payload)
{
    if ((header & 0xf8) == 0xb0) {
        take_address(operation, index, payload);
    } else if ((header & 0xf8) == 0x98) {
        operation->latency = index == TOTAL_LATENCY ? (u16)payload : operation->latency;
    } else if ((header & 0xfc) == 0x64) {
        operation->tid = (i32)payload;
    } else if ((header & 0xfc) == 0x48) {
        const bool accesses = (header & 3) == CLASS_LOAD_OR_STORE;
        operation->is_store = accesses && payload & 1;
        operation->is_load = accesses && !(payload & 1);
        operation->is_atomic = accesses && (payload & 0xe6) == 0x06;
    } else if ((header & 0xcf) == 0x42) {
        operation->events = payload;
    } else if ((header & 0xcf) == 0x43) {
        operation->origin = (u16)payload;
    } else if (header == TIME_STAMP) {
        operation->ticks = payload;
    } else {
        return false;
    }
    return true;
}

SpeResult spe_next(Cursor *packets, SpeOperation *operation)
{
    *operation = (SpeOperation){.tid = -1, .origin = -1};
    packets->swap = HOST_IS_BIG_ENDIAN;
    bool has_begun = false;
    while (cursor_left(packets)) {
        u8 header = cursor_u8(packets);
        const bool is_extended = (header & 0xfc) == 0x20;
        const unsigned high_index = is_extended ? (header & 3U) << 3 : 0;
        header = is_extended ? cursor_u8(packets) : header;
        if (header == PADDING)
            continue;
        has_begun = true;
        Cursor after = *packets;
        if (header != END && !take_packet(operation, header, high_index | (header & 7),
                                          cursor_unsigned(&after, 1U << (header >> 4 & 3))))
            return SPE_BROKEN;
        *packets = after;
        if (header == END || header == TIME_STAMP)
            return operation->has_ip && !after.overrun ? SPE_WHOLE : SPE_BROKEN;
    }
    return has_begun ? SPE_BROKEN : SPE_ENDED;
}

#define HIT(level, number) \
    (SOURCE_BITS(LVL, level) | SOURCE_BITS(LVL, HIT) | SOURCE_BITS(LVLNUM, number))

/* The data source values are from the Neoverse cores' manuals. Returns 0 for any other. */
static u64 level_by_origin(i32 origin)
{
    static const u64 levels[] = {
        [0] = HIT(L1, L1) | SOURCE_BITS(SNOOP, NONE),
        [8] = HIT(L2, L2) | SOURCE_BITS(SNOOP, NONE),
        [9] = HIT(L2, L2) | SOURCE_FROM_PEER,         /* another core */
        [10] = HIT(L3, L3) | SOURCE_FROM_PEER,        /* this cluster */
        [11] = HIT(L3, L3) | SOURCE_BITS(SNOOP, HIT), /* the system cache */
        [12] = HIT(L3, L3) | SOURCE_FROM_PEER,        /* another cluster */
        [13] = SOURCE_BITS(LVLNUM, NA) | SOURCE_BITS(REMOTE, REMOTE) |
               SOURCE_FROM_PEER, /* another chip */
        [14] = HIT(LOC_RAM, RAM) | SOURCE_BITS(SNOOP, NONE),
    };
    return (u32)origin < G_N_ELEMENTS(levels) ? levels[origin] : 0;
}

static u64 level_by_events(u64 events)
{
    const u64 l1 = SOURCE_BITS(LVL, L1) | SOURCE_BITS(LVLNUM, L1),
              l2 = SOURCE_BITS(LVL, L2) | SOURCE_BITS(LVLNUM, L2),
              l3 = SOURCE_BITS(LVL, L3) | SOURCE_BITS(LVLNUM, L3), hit = SOURCE_BITS(LVL, HIT),
              miss = SOURCE_BITS(LVL, MISS);
    if ((events & (L1_ACCESS | L1_REFILL)) == L1_ACCESS)
        return l1 | hit;
    if (events & (LAST_LEVEL_ACCESS | LAST_LEVEL_MISS) &&
        (events & (L2_ACCESS | L2_MISS)) != L2_ACCESS)
        return l3 | (events & LAST_LEVEL_MISS ? miss : hit);
    if (events & (L2_ACCESS | L2_MISS))
        return l2 | (events & L2_MISS ? miss : hit);
    return events & L1_REFILL ? l1 | miss : SOURCE_BITS(LVL, NA) | SOURCE_BITS(LVLNUM, NA);
}

u64 spe_data_source(const SpeOperation *operation, bool is_arms_core)
{
    const u64 events = operation->events;
    if (!operation->is_load && !operation->is_store)
        return SOURCE_BITS(OP, NA);
    /* Arm's cores finish a store before they know where its line is. */
    const u64 level = !is_arms_core        ? 0
                      : operation->is_load ? level_by_origin(operation->origin)
                                           : level_by_events(0);
    return (operation->is_load ? SOURCE_READS : SOURCE_WRITES) |
           (operation->is_atomic ? SOURCE_LOCKS : 0) | (level ?: level_by_events(events)) |
           (events & FOUND_MODIFIED ? SOURCE_BITS(SNOOP, HITM) : 0) |
           (events & REMOTE_ACCESS ? SOURCE_BITS(REMOTE, REMOTE) : 0) |
           (!(events & (TLB_ACCESS | TLB_WALK))
                ? 0
                : SOURCE_BITS(TLB, WK) |
                      (events & TLB_WALK ? SOURCE_BITS(TLB, MISS) : SOURCE_BITS(TLB, HIT)));
}
