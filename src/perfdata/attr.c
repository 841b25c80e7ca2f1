#include "perfdata/attr.h"

/* Big-endian compilers fill a word from its top bit, but keep each field's own bits in order. */
static u64 mirror_flags(u64 flags)
{
    u64 mirrored = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        mirrored |= (flags >> bit & 1) << (63 - bit);
    return mirrored;
}

static u64 swap_precision_bits(u64 flags)
{
    u64 differ = (flags >> ATTR_PRECISE_SHIFT ^ flags >> (ATTR_PRECISE_SHIFT + 1)) & 1;
    return flags ^ differ * 3 << ATTR_PRECISE_SHIFT;
}

Attr attr_decode(Cursor cursor)
{
    Attr attr = {0};
    attr.type = cursor_u32(&cursor);
    attr.size = cursor_u32(&cursor);
    attr.config = cursor_u64(&cursor);
    attr.period = cursor_u64(&cursor);
    attr.sample_type = cursor_u64(&cursor);
    attr.read_format = cursor_u64(&cursor);
    attr.flags = cursor_u64(&cursor);
    attr.wakeup = cursor_u32(&cursor);
    attr.bp_type = cursor_u32(&cursor);
    attr.config1 = cursor_u64(&cursor);
    attr.config2 = cursor_u64(&cursor);
    attr.branch_sample_type = cursor_u64(&cursor);
    attr.sample_regs_user = cursor_u64(&cursor);
    attr.sample_stack_user = cursor_u32(&cursor);
    attr.clockid = (i32)cursor_u32(&cursor);
    attr.sample_regs_intr = cursor_u64(&cursor);
    attr.aux_watermark = cursor_u32(&cursor);
    attr.sample_max_stack = cursor_u16(&cursor);
    attr.reserved = cursor_u16(&cursor);
    attr.aux_sample_size = cursor_u32(&cursor);
    attr.aux_action = cursor_u32(&cursor);
    attr.sig_data = cursor_u64(&cursor);
    attr.config3 = cursor_u64(&cursor);
    attr.config4 = cursor_u64(&cursor);
    if (cursor.swap != HOST_IS_BIG_ENDIAN)
        attr.flags = swap_precision_bits(mirror_flags(attr.flags));
    return attr;
}

Attr attr_encode(const Attr *attr)
{
    static const u32 released_sizes[] = {64, 72, 80, 96, 104, 112, 120, 128, 136, sizeof(Attr)};

    Attr encoded = *attr;
    if (HOST_IS_BIG_ENDIAN)
        encoded.flags = mirror_flags(swap_precision_bits(attr->flags));
    u32 used = sizeof encoded;
    while (used > released_sizes[0] && ((const u8 *)&encoded)[used - 1] == 0)
        used--;
    if (attr->flags & ATTR_USE_CLOCKID) /* CLOCK_REALTIME is zero, yet in use */
        used = MAX(used, offsetof(Attr, sample_regs_intr));
    const u32 *size = released_sizes;
    while (*size < used)
        size++;
    encoded.size = *size;
    return encoded;
}
