#include "lines.h"

#include "dump.h"
#include "method.h"
#include "perfdata/jit/jitdump_abi.h"

#include <jvmticmlr.h>
#include <stdlib.h>

typedef jvmtiCompiledMethodLoadInlineRecord Inlining;

/* The distinct methods that make up a piece of compiled code. */
typedef struct {
    jvmtiEnv *jvm;
    Method *methods;
    uint32_t count;
} MethodTable;

static uint32_t method_number(MethodTable *table, jmethodID id)
{
    uint32_t number = 0;
    while (number < table->count && table->methods[number].id != id)
        number++;
    if (number == table->count)
        table->methods[table->count++] = method_describe(table->jvm, id);
    return number;
}

/* Runs from its `pc` up to the next range's. With no frames, its source is unknown. */
typedef PCStackInfo CodeRange;

/* The JVM gives the address at which each range ends. If its data is sparse, only the last byte of
 * each range is known, which is enough for a return address. */
static size_t find_ranges(const Inlining *inlining, const void *code, bool is_sparse,
                          CodeRange *ranges)
{
    size_t count = 0;
    for (jint i = 0; i < inlining->numpcs; i++) {
        const PCStackInfo *place = &inlining->pcinfo[i];
        char *start = i ? place[-1].pc : (void *)code, *end = place->pc;
        ranges[count] = *place;
        ranges[count++].pc = is_sparse && end > start ? end - 1 : start;
        if (is_sparse)
            ranges[count++] = (CodeRange){.pc = end};
    }
    return count;
}

static void put_entries(FILE *out, MethodTable *table, const CodeRange *ranges, size_t count)
{
    put_u64(out, count);
    for (const CodeRange *range = ranges; range < ranges + count; range++) {
        const Method *method =
            range->numstackframes ? &table->methods[method_number(table, range->methods[0])] : NULL;
        put_u64(out, (uintptr_t)range->pc);
        put_u32(out, method ? method_line(method, range->bcis[0]) : 0);
        put_u32(out, 0);
        put_string(out, method && method->file ? method->file : "");
    }
}

static void put_inlined_calls(FILE *out, MethodTable *table, const CodeRange *ranges, size_t count)
{
    for (const CodeRange *range = ranges; range < ranges + count; range++)
        for (jint level = 0; level < range->numstackframes; level++)
            method_number(table, range->methods[level]);
    fputs(JITDUMP_INLINES_MARK, out);
    put_u32(out, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        put_string(out, table->methods[i].name ?: "[unknown]");
        put_string(out, table->methods[i].file ?: "");
    }
    for (const CodeRange *range = ranges; range < ranges + count; range++) {
        put_u32(out, (uint32_t)range->numstackframes);
        for (jint level = 0; level < range->numstackframes; level++) {
            const uint32_t number = method_number(table, range->methods[level]);
            put_u32(out, number);
            put_u32(out, method_line(&table->methods[number], range->bcis[level]));
        }
    }
}

void lines_put(FILE *out, jvmtiEnv *jvm, const void *code, const void *compile_info, bool is_sparse)
{
    const jvmtiCompiledMethodLoadRecordHeader *record = compile_info;
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    const Inlining *inlining = (const Inlining *)record;
    size_t frame_count = 0;
    for (jint i = 0; inlining && i < inlining->numpcs; i++)
        frame_count += (size_t)inlining->pcinfo[i].numstackframes;
    if (!frame_count)
        return;

    MethodTable table = {.jvm = jvm, .methods = calloc(frame_count, sizeof(Method))};
    CodeRange *ranges = calloc(2 * (size_t)inlining->numpcs, sizeof(CodeRange));
    if (table.methods && ranges) {
        const size_t count = find_ranges(inlining, code, is_sparse, ranges);
        put_u64(out, (uintptr_t)code);
        put_entries(out, &table, ranges, count);
        put_inlined_calls(out, &table, ranges, count);
    }
    for (uint32_t i = 0; i < table.count; i++)
        method_clear(jvm, &table.methods[i]);
    free(table.methods);
    free(ranges);
}
