/* The code that a thread had at an address, at some time. Each worker has its own reader. */
#pragma once

#include "base/intern.h"
#include "perfdata/sample.h"
#include "process/model.h"
#include "symbols/executed_code.h"

enum { RECENT_CODE_SPANS = 8 };

typedef struct {
    u64 start, size;
    const u8 *bytes;
    const Binary *binary;
    u64 to_offset;
} CodeSpan;

typedef struct {
    const Model *model;
    const Catalog *catalog;
    u64 kernel_start;
    ThreadId thread;
    u64 time;
    u64 until; /* what has been found is right up to then */
    const AddressSpace *space;
    const Execution *execution; /* NULL if the thread is unknown */
    CodeSpan current, recent[RECENT_CODE_SPANS];
    unsigned found;
    InternTable *functions; /* by an instruction's bytes, how far its function reaches each way */
} TracedCode;

void traced_code_init(TracedCode *code, const Model *model, const Catalog *catalog, bool is_64_bit);
void traced_code_clear(TracedCode *code);

void traced_code_enter(TracedCode *code, ThreadId thread, u64 time);

static inline void traced_code_advance(TracedCode *code, u64 time)
{
    if (time >= code->until)
        traced_code_enter(code, code->thread, time);
    code->time = time;
}

bool traced_code_find_span(TracedCode *code, u64 address);

/* The bytes from an address on. None if they are not known. */
static inline Bytes traced_code_at(TracedCode *code, u64 address)
{
    const CodeSpan *span = &code->current;
    if (G_UNLIKELY(address - span->start >= span->size) && !traced_code_find_span(code, address))
        return (Bytes){0};
    return bytes_of(span->bytes + (address - span->start), span->size - (address - span->start));
}

/* NULL if nothing is mapped there. */
const Binary *traced_code_binary(TracedCode *code, u64 address, u64 *offset);

/* The bounds of the function at an address; an empty range if they are not known. */
AddressRange traced_code_function(TracedCode *code, u64 address);
