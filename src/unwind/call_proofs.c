#include "unwind/call_proofs.h"

#include "base/intern.h"
#include "binary/call_instruction.h"
#include "binary/go_table.h"

enum { LONGEST_FUNCTION = 1 << 20, X86_CALL = 0xe8, X86_CALL_SIZE = 5 };

typedef struct {
    Frame caller, callee, inner;
    u64 subject;
} Question;

enum { OF_VERDICT, OF_PRECEDING, OF_SKIPPED };

typedef struct {
    bool is_known;
    u64 value;
} Answer;

struct CallProofs {
    const Catalog *catalog;
    InternTable *answers;
};

/* A function, or where its bounds are not known, none. */
typedef struct {
    const Binary *binary;
    Bytes file;
    FileRange range;
} Function;

CallProofs *call_proofs_new(const Catalog *catalog)
{
    CallProofs *proofs = g_new(CallProofs, 1);
    *proofs = (CallProofs){catalog, intern_table_new(sizeof(Answer))};
    return proofs;
}

void call_proofs_free(CallProofs *proofs)
{
    intern_table_free(proofs->answers);
    g_free(proofs);
}

static Function function_at(const Binary *binary, u64 offset)
{
    const FileRange range = binary_function_range(binary, offset);
    return (Function){binary, binary_image(binary),
                      range.end - range.start <= LONGEST_FUNCTION ? range : (FileRange){0}};
}

static Function function_of(const CallProofs *proofs, Frame frame)
{
    return function_at(catalog_binary(proofs->catalog, frame.binary), frame_code_offset(frame));
}

static bool holds(const Function *function, const Binary *binary, u64 offset)
{
    return function->binary == binary && file_range_has(function->range, offset);
}

/* Where a direct call of `target` may end up, since a function can leave by a jump. */
static CallVerdict verdict_on_target(const Arch *arch, const Binary *binary, u64 target,
                                     const Function *callee)
{
    if (holds(callee, binary, target))
        return CALL_PROVEN;
    const Function called = function_at(binary, target);
    CallVerdict verdict = called.range.end && callee->range.end ? CALL_RULED_OUT : CALL_POSSIBLE;
    for (u64 at = target; at < called.range.end;) {
        const Effect effect = arch_effect_at(arch, called.file, at);
        const u64 next = at + (u64)effect.target;
        const bool jumps = effect.control == CONTROL_JUMP || effect.control == CONTROL_BRANCH;
        if (!effect.size)
            return CALL_POSSIBLE;
        if (jumps && holds(callee, binary, next))
            return CALL_PROVEN;
        if (effect.control == CONTROL_COMPUTED_JUMP || effect.control == CONTROL_STUB_JUMP ||
            (jumps && !file_range_has(called.range, next)))
            verdict = CALL_POSSIBLE;
        at += effect.size;
    }
    return verdict;
}

static CallVerdict find_verdict(const CallProofs *proofs, const Arch *arch, Frame caller,
                                Frame callee)
{
    const Binary *binary = catalog_binary(proofs->catalog, caller.binary);
    const Bytes file = binary_image(binary);
    if (!file.size)
        return CALL_POSSIBLE;
    const CallInstruction call = call_before(file, arch->machine, caller.offset);
    if (call.kind != CALL_DIRECT)
        return call.kind == CALL_INDIRECT ? CALL_BY_POINTER : CALL_RULED_OUT;
    const Function function = function_of(proofs, callee);
    return verdict_on_target(arch, binary, call.target, &function);
}

CallVerdict call_verdict(CallProofs *proofs, const Arch *arch, Frame caller, Frame callee)
{
    const Question question = {caller, callee, .subject = OF_VERDICT};
    Answer *answer = intern(proofs->answers, &question, sizeof question);
    if (G_UNLIKELY(!answer->is_known))
        *answer = (Answer){true, find_verdict(proofs, arch, caller, callee)};
    return (CallVerdict)answer->value;
}

/* Only the nearest call can have been to another binary, or through a pointer. */
static bool find_preceding(const CallProofs *proofs, const Arch *arch, Frame caller, Frame callee)
{
    const Function function = function_of(proofs, caller), wanted = function_of(proofs, callee);
    bool nearest_may_be = false;
    for (u64 at = function.range.start; at < MIN(function.range.end, caller.offset);) {
        const Effect effect = arch_effect_at(arch, function.file, at);
        if (!effect.size)
            return false;
        if (effect.control == CONTROL_CALL) {
            const CallVerdict verdict =
                effect.target
                    ? verdict_on_target(arch, function.binary, at + (u64)effect.target, &wanted)
                    : CALL_BY_POINTER;
            if (verdict == CALL_PROVEN)
                return true;
            nearest_may_be = verdict != CALL_RULED_OUT && caller.binary != callee.binary;
        }
        at += effect.size;
    }
    return nearest_may_be;
}

bool call_precedes(CallProofs *proofs, const Arch *arch, Frame caller, Frame callee)
{
    const Question question = {caller, callee, .subject = OF_PRECEDING};
    Answer *answer = intern(proofs->answers, &question, sizeof question);
    if (!answer->is_known)
        *answer = (Answer){true, find_preceding(proofs, arch, caller, callee)};
    return answer->value;
}

/* The return addresses of the direct calls of `target` in some x86 code. */
static GArray *find_calls(Bytes file, FileRange range, u64 target)
{
    GArray *found = ARRAY_OF(u64);
    const Bytes code = bytes_slice(file, range.start, range.end - range.start);
    for (u64 at = 0; at + X86_CALL_SIZE <= code.size; at++) {
        const u64 after = range.start + at + X86_CALL_SIZE;
        if (code.data[at] == X86_CALL &&
            after + sign_extend(load_u32(code.data + at + 1, HOST_IS_BIG_ENDIAN), 32) == target)
            g_array_append_val(found, after);
    }
    return found;
}

/* Whether x86-64 code takes a function's address, or that of a word which holds it. */
static bool refers_to(const Binary *binary, FileRange range, u64 function)
{
    const Bytes code = bytes_slice(binary_image(binary), range.start, range.end - range.start);
    for (u64 at = 2; at + sizeof(i32) <= code.size; at++) {
        const bool is_relative_lea = code.data[at - 2] == 0x8d && (code.data[at - 1] & 0xc7) == 5;
        const u64 target = range.start + at + sizeof(i32) +
                           sign_extend(load_u32(code.data + at, HOST_IS_BIG_ENDIAN), 32);
        if (is_relative_lea &&
            (target == function || go_closure_code(binary_go_table(binary), target) == function))
            return true;
    }
    return false;
}

/* The one call, among several, that is given that function to run; or 0. */
static u64 call_given(const Binary *binary, const GArray *calls, u64 function)
{
    u64 found = 0, previous = 0;
    FOR_EACH(u64, call, calls) {
        const u64 start = binary_function_range(binary, *call - 1).start;
        if (start && refers_to(binary, (FileRange){MAX(start, previous), *call}, function)) {
            if (found)
                return 0;
            found = *call;
        }
        previous = *call;
    }
    return found;
}

static u64 find_skipped(const CallProofs *proofs, const Arch *arch, const Question *question)
{
    const Function callee = function_of(proofs, question->callee);
    const Binary *binary = callee.binary;
    if (question->caller.binary != binary->index)
        return 0;
    const CallInstruction outer = call_before(callee.file, arch->machine, question->caller.offset);
    const FileRange skipped = outer.kind == CALL_DIRECT
                                  ? binary_function_range(binary, outer.target)
                                  : go_table_text(binary_go_table(binary));
    g_autoptr(GArray) calls = find_calls(callee.file, skipped, callee.range.start);
    if (calls->len == 1 && outer.kind == CALL_DIRECT)
        return g_array_index(calls, u64, 0);
    return question->inner.binary == binary->index
               ? call_given(binary, calls, question->inner.offset)
               : 0;
}

u64 call_skipped_in_go(CallProofs *proofs, const Arch *arch, Frame outer, Frame callee,
                       const Frame *inner)
{
    Question question = {outer, callee, inner ? *inner : (Frame){0}, OF_SKIPPED};
    Answer *answer = intern(proofs->answers, &question, sizeof question);
    if (G_UNLIKELY(!answer->is_known)) {
        /* The search is the same from anywhere in the inner function. */
        question.inner =
            (Frame){function_of(proofs, question.inner).range.start, question.inner.binary};
        Answer *shared = intern(proofs->answers, &question, sizeof question);
        if (!shared->is_known)
            *shared = (Answer){true, find_skipped(proofs, arch, &question)};
        *answer = *shared;
    }
    return answer->value;
}
