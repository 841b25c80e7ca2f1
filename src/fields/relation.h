/* The operator of a comparison such as "weight>=100", for --where and record's --filter. */
#pragma once

#include "base/types.h"

/* The outcomes that it accepts. */
typedef enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, SHARES_BITS = 8 } RelationalOperator;

/* Returns the text after the operator, and sets `*name`, which the caller frees, to that before it.
 * NULL if there is no name or no operator. */
const char *relation_split(const char *text, char **name, RelationalOperator *relation);

static inline bool relation_holds(RelationalOperator relation, u64 a, u64 b, bool is_signed)
{
    const bool is_less = is_signed ? (i64)a < (i64)b : a < b;
    const RelationalOperator order = a == b ? IS_EQUAL : is_less ? IS_LESS : IS_GREATER;
    return relation & (order | (a & b ? SHARES_BITS : 0));
}
