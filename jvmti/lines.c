#include "lines.h"

#include "dump.h"
#include "format/jitdump_abi.h"
#include "method.h"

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

/* The JVM gives the address at which each stretch of code ends, and jitdump that at which it
 * starts. */
static void put_entries(FILE *out, Parts *parts, const void *code, const Inlining *inlining)
{
    put_u64(out, (uintptr_t)code);
    put_u64(out, (uint64_t)inlining->numpcs);
    for (jint i = 0; i < inlining->numpcs; i++) {
        const PCStackInfo *place = &inlining->pcinfo[i];
        const Method *method =
            place->numstackframes ? &parts->methods[part_number(parts, place->methods[0])] : NULL;
        put_u64(out, (uintptr_t)(i ? place[-1].pc : code));
        put_u32(out, method ? method_line(method, place->bcis[0]) : 0);
        put_u32(out, 0);
        put_string(out, method && method->file ? method->file : "");
    }
}

static void put_inlined_calls(FILE *out, Parts *parts, const Inlining *inlining)
{
    const PCStackInfo *end = inlining->pcinfo + inlining->numpcs;
    for (const PCStackInfo *place = inlining->pcinfo; place < end; place++)
        for (jint level = 0; level < place->numstackframes; level++)
            part_number(parts, place->methods[level]);
    fputs(JITDUMP_INLINES_MARK, out);
    put_u32(out, parts->count);
    for (uint32_t i = 0; i < parts->count; i++) {
        put_string(out, parts->methods[i].name ?: "[unknown]");
        put_string(out, parts->methods[i].file ?: "");
    }
    for (const PCStackInfo *place = inlining->pcinfo; place < end; place++) {
        put_u32(out, (uint32_t)place->numstackframes);
        for (jint level = 0; level < place->numstackframes; level++) {
            const uint32_t number = part_number(parts, place->methods[level]);
            put_u32(out, number);
            put_u32(out, method_line(&parts->methods[number], place->bcis[level]));
        }
    }
}

void lines_put(FILE *out, jvmtiEnv *jvm, const void *code, const void *compile_info)
{
    const jvmtiCompiledMethodLoadRecordHeader *record = compile_info;
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    const Inlining *inlining = (const Inlining *)record;
    size_t frame_count = 0;
    for (jint i = 0; inlining && i < inlining->numpcs; i++)
        frame_count += (size_t)inlining->pcinfo[i].numstackframes;

    Parts parts = {jvm, frame_count ? calloc(frame_count, sizeof(Method)) : NULL, 0};
    if (!parts.methods)
        return;
    put_entries(out, &parts, code, inlining);
    put_inlined_calls(out, &parts, inlining);
    for (uint32_t i = 0; i < parts.count; i++)
        method_clear(jvm, &parts.methods[i]);
    free(parts.methods);
}
