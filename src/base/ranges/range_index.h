/* Address ranges that may nest, such as symbols or inlined calls. Add, seal, then look up. */
#pragma once

#include "base/types.h"

#define RANGE_NONE G_MAXUINT32

typedef GArray RangeIndex;

RangeIndex *range_index_new(void);
/* Of two items with equal ranges, the higher-numbered is the inner one. */
void range_index_add(RangeIndex *index, u64 start, u64 end, u32 item);
void range_index_seal(RangeIndex *index);
/* The innermost item that holds `address`, or RANGE_NONE. */
u32 range_index_find(const RangeIndex *index, u64 address);

/* A sealed index can be stored as its bytes, and searched there even if they have been damaged. */
Bytes range_index_bytes(const RangeIndex *index);
u32 range_index_find_in(Bytes index, u64 address);
