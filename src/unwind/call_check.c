#include "unwind/call_check.h"

#include "base/intern.h"
#include "symbols/go/go_table.h"
#include "unwind/code_paths.h"

enum { LONGEST_FUNCTION = 1 << 20, X86_CALL = 0xe8, X86_CALL_SIZE = 5 };

typedef struct {
    bool is_known;
    u64 offset;
} SkippedCall;

struct CallCheck {
    const Catalog *catalog;
    InternTable *verdicts, *relations, *skipped; /* by the frames asked about */
};

typedef struct {
    const Binary *binary;
    Bytes file;
    FileRange range;
} FunctionCode;

CallCheck *call_check_new(const Catalog *catalog)
{
    CallCheck *check = g_new(CallCheck, 1);
    *check = (CallCheck){.catalog = catalog,
                         .verdicts = intern_table_new(sizeof(CallVerdict)),
                         .relations = intern_table_new(sizeof(Relation)),
                         .skipped = intern_table_new(sizeof(SkippedCall))};
    return check;
}

void call_check_free(CallCheck *check)
{
    intern_table_free(check->verdicts);
    intern_table_free(check->skipped);
    intern_table_free(check->relations);
    g_free(check);
}

/* A function without known bounds is taken to be just the frame's instruction. */
static FunctionCode function_of(const CallCheck *check, Frame frame)
{
    const Binary *binary = catalog_binary(check->catalog, frame.binary);
    const FileRange range = binary_function_range(binary, frame_code_offset(frame));
    return (FunctionCode){.binary = binary,
                          .file = binary_image(binary),
                          .range =
                              range.end && range.end - range.start <= LONGEST_FUNCTION
                                  ? range
                                  : (FileRange){.start = frame.offset, .end = frame.offset + 1}};
}

static bool holds(const FunctionCode *function, const Binary *binary, u64 offset)
{
    return function->binary == binary && file_range_has(function->range, offset);
}

/* Whether a direct call of `target` can reach `callee`, perhaps through tail calls. */
static CallVerdict verdict_on_target(const Arch *arch, const Binary *binary, u64 target,
                                     const FunctionCode *callee)
{
    const Bytes file = binary_image(binary);
    g_auto(CodePaths) paths;
    code_paths_init(&paths, arch, file, (FileRange){.end = file.size}, target, false);
    bool leaves_file = false;
    CodePath path;
    for (Effect effect; code_paths_next(&paths, &path, &effect);) {
        if (holds(callee, binary, path.offset & (arch->code_address_mask | ~UINT64_C(1))))
            return CALL_PROVEN;
        leaves_file |= effect.control == CONTROL_STUB_JUMP;
    }
    return leaves_file || paths.is_partial ? CALL_POSSIBLE : CALL_RULED_OUT;
}

static CallVerdict find_verdict(const CallCheck *check, const Arch *arch, Frame caller,
                                Frame callee)
{
    const Binary *binary = catalog_binary(check->catalog, caller.binary);
    const Bytes file = binary_image(binary);
    if (!file.size)
        return CALL_POSSIBLE;
    const CallInstruction call =
        call_before(file, arch->machine, caller.offset | frame_thumb_bit(caller, binary));
    if (call.kind != CALL_DIRECT)
        return call.kind == CALL_INDIRECT ? CALL_BY_POINTER : CALL_RULED_OUT;
    const FunctionCode function = function_of(check, callee);
    return verdict_on_target(arch, binary, call.target, &function);
}

CallVerdict call_verdict(CallCheck *check, const Arch *arch, Frame caller, Frame callee)
{
    const Frame key[] = {caller, callee};
    CallVerdict *known = intern(check->verdicts, key, sizeof key);
    if (G_UNLIKELY(!*known))
        *known = find_verdict(check, arch, caller, callee);
    return *known;
}

/* Whether the function of `caller` has an earlier call that leads to `callee`. Only the nearest
 * call may get there through a stub, a pointer or a jump. */
static bool find_preceding(const CallCheck *check, const Arch *arch, Frame caller, Frame callee)
{
    const FunctionCode function = function_of(check, caller), wanted = function_of(check, callee);
    CallInstruction nearest = {.kind = CALL_NONE};
    const u64 thumb_bit = binary_thumb_bit(function.binary, function.range.start);
    for (u64 at = function.range.start | thumb_bit; at < MIN(function.range.end, caller.offset);) {
        const Effect effect = arch_effect_at(arch, function.file, at);
        if (!effect.size)
            return false;
        if (effect.control == CONTROL_CALL) {
            nearest = (CallInstruction){.kind = effect.target ? CALL_DIRECT : CALL_INDIRECT,
                                        .target = at + (u64)effect.target};
            if (effect.target && holds(&wanted, function.binary, nearest.target))
                return true;
        }
        at += effect.size;
    }
    const CallVerdict verdict =
        nearest.kind == CALL_DIRECT
            ? verdict_on_target(arch, function.binary, nearest.target, &wanted)
        : nearest.kind == CALL_INDIRECT ? CALL_BY_POINTER
                                        : CALL_RULED_OUT;
    return verdict == CALL_PROVEN || (verdict != CALL_RULED_OUT && caller.binary != callee.binary);
}

/* In a binary with neither symbols nor function bounds, all code counts as one function. */
static bool is_in_same_function(const Catalog *catalog, Frame own, Frame other)
{
    if (own.binary != other.binary)
        return false;
    const Binary *binary = catalog_binary(catalog, own.binary);
    const Location *a = binary_locate(binary, own.offset);
    const Location *b = binary_locate(binary, frame_code_offset(other));
    if (location_function(a) || location_function(b))
        return location_function(a) == location_function(b);
    return a->unnamed_start == b->unnamed_start;
}

Relation call_relation(CallCheck *check, const Arch *arch, Frame own, Frame other)
{
    const Frame key[] = {own, other};
    Relation *known = intern(check->relations, key, sizeof key);
    if (G_UNLIKELY(!*known))
        *known = is_in_same_function(check->catalog, own, other)   ? RELATION_SAME_FUNCTION
                 : arch && find_preceding(check, arch, other, own) ? RELATION_CALLER
                                                                   : RELATION_NONE;
    return *known;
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

/* The only one of the calls that is passed `function` as an argument; or 0. */
static u64 call_with_argument(const Binary *binary, const GArray *calls, u64 function)
{
    u64 found = 0, previous = 0;
    FOR_EACH(u64, call, calls) {
        const u64 start = binary_function_range(binary, *call - 1).start;
        if (start &&
            refers_to(binary, (FileRange){.start = MAX(start, previous), .end = *call}, function)) {
            if (found)
                return 0;
            found = *call;
        }
        previous = *call;
    }
    return found;
}

static u64 find_skipped(const CallCheck *check, const Arch *arch, Frame outer, Frame callee,
                        Frame inner)
{
    const FunctionCode function = function_of(check, callee);
    const Binary *binary = function.binary;
    if (outer.binary != binary->index)
        return 0;
    const CallInstruction call = call_before(function.file, arch->machine, outer.offset);
    const FileRange skipped = call.kind == CALL_DIRECT ? binary_function_range(binary, call.target)
                                                       : binary_go_table(binary)->text;
    g_autoptr(GArray) calls = find_calls(function.file, skipped, function.range.start);
    if (calls->len == 1 && call.kind == CALL_DIRECT)
        return g_array_index(calls, u64, 0);
    return inner.binary == binary->index ? call_with_argument(binary, calls, inner.offset) : 0;
}

u64 call_skipped_in_go(CallCheck *check, const Arch *arch, Frame outer, Frame callee, Frame inner)
{
    Frame key[] = {outer, callee, inner};
    SkippedCall *known = intern(check->skipped, key, sizeof key);
    if (G_UNLIKELY(!known->is_known)) {
        /* The result is the same throughout the inner function, so cache it by its start too. */
        key[2] = (Frame){.offset = function_of(check, inner).range.start, .binary = inner.binary};
        SkippedCall *shared = intern(check->skipped, key, sizeof key);
        if (!shared->is_known)
            *shared = (SkippedCall){.is_known = true,
                                    .offset = find_skipped(check, arch, outer, callee, key[2])};
        *known = *shared;
    }
    return known->offset;
}
