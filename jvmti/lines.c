#include "lines.h"

#include "dump.h"
#include "method.h"
#include "perfdata/jit/jitdump_abi.h"

#include <jvmticmlr.h>
#include <stdlib.h>

typedef jvmtiCompiledMethodLoadInlineRecord Inlining;

/* Each method that is part of the code, once. */
typedef struct {
    jvmtiEnv *jvm;
    Method *methods;
    uint32_t count;
} Parts;

static uint32_t part_number(Parts *parts, jmethodID id)
{
    uint32_t number = 0;
    while (number < parts->count && parts->methods[number].id != id)
        number++;
    if (number == parts->count)
        parts->methods[parts->count++] = method_describe(parts->jvm, id);
    return number;
}

/* From its `pc` up to the next one's. With no frames, its source is unknown. */
typedef PCStackInfo Stretch;

/* The JVM gives the address at which each stretch ends. Where it has told of only some, no more
 * than the last byte of each is known, which is enough for a return address. */
static size_t find_stretches(const Inlining *inlining, const void *code, bool is_sparse,
                             Stretch *stretches)
{
    size_t count = 0;
    for (jint i = 0; i < inlining->numpcs; i++) {
        const PCStackInfo *place = &inlining->pcinfo[i];
        char *start = i ? place[-1].pc : (void *)code, *end = place->pc;
        stretches[count] = *place;
        stretches[count++].pc = is_sparse && end > start ? end - 1 : start;
        if (is_sparse)
            stretches[count++] = (Stretch){.pc = end};
    }
    return count;
}

static void put_entries(FILE *out, Parts *parts, const Stretch *stretches, size_t count)
{
    put_u64(out, count);
    for (const Stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        const Method *method = stretch->numstackframes
                                   ? &parts->methods[part_number(parts, stretch->methods[0])]
                                   : NULL;
        put_u64(out, (uintptr_t)stretch->pc);
        put_u32(out, method ? method_line(method, stretch->bcis[0]) : 0);
        put_u32(out, 0);
        put_string(out, method && method->file ? method->file : "");
    }
}

static void put_inlined_calls(FILE *out, Parts *parts, const Stretch *stretches, size_t count)
{
    for (const Stretch *stretch = stretches; stretch < stretches + count; stretch++)
        for (jint level = 0; level < stretch->numstackframes; level++)
            part_number(parts, stretch->methods[level]);
    fputs(JITDUMP_INLINES_MARK, out);
    put_u32(out, parts->count);
    for (uint32_t i = 0; i < parts->count; i++) {
        put_string(out, parts->methods[i].name ?: "[unknown]");
        put_string(out, parts->methods[i].file ?: "");
    }
    for (const Stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        put_u32(out, (uint32_t)stretch->numstackframes);
        for (jint level = 0; level < stretch->numstackframes; level++) {
            const uint32_t number = part_number(parts, stretch->methods[level]);
            put_u32(out, number);
            put_u32(out, method_line(&parts->methods[number], stretch->bcis[level]));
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

    Parts parts = {jvm, calloc(frame_count, sizeof(Method)), 0};
    Stretch *stretches = calloc(2 * (size_t)inlining->numpcs, sizeof(Stretch));
    if (parts.methods && stretches) {
        const size_t count = find_stretches(inlining, code, is_sparse, stretches);
        put_u64(out, (uintptr_t)code);
        put_entries(out, &parts, stretches, count);
        put_inlined_calls(out, &parts, stretches, count);
    }
    for (uint32_t i = 0; i < parts.count; i++)
        method_clear(jvm, &parts.methods[i]);
    free(parts.methods);
    free(stretches);
}
