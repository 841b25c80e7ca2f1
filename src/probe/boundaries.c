#include "probe/boundaries.h"

#include "base/error.h"
#include "symbols/instructions/effect.h"

enum { MOST_PARTS = 256 };

/* A run of code that a call may reach by jumps alone: a copy of the function, its cold part, or a
 * function that it tail-calls. */
typedef struct {
    const ProbeTarget *target;
    const char *symbol; /* of a copy */
    u64 start, size;
    bool is_copy, is_callee;
} Part;

typedef struct {
    u64 address;
    Effect effect;
} PartInstruction;

typedef struct {
    const Arch *arch;
    LoadedFiles *files;
    GArray *parts, *boundaries;
    bool may_escape, probes_loop;
} Search;

static bool part_has(const Part *part, u64 address)
{
    return address - part->start < part->size;
}

static u64 jump_target(const PartInstruction *instruction)
{
    const Effect *effect = &instruction->effect;
    return effect->control == CONTROL_JUMP || effect->control == CONTROL_BRANCH
               ? instruction->address + (u64)effect->target
               : 0;
}

static guint index_at(const GArray *instructions, u64 address)
{
    return (guint)UPPER_BOUND(PartInstruction, address, instructions->data, instructions->len,
                              address) -
           1;
}

/* NULL unless the part is all instructions. A probe in data, or inside an instruction, would
 * corrupt the program. */
static GArray *decode(const Arch *arch, const Part *part)
{
    const Bytes code =
        bytes_slice(elf_file_bytes_at(part->target->program->file, part->start), 0, part->size);
    if (!code.data)
        return NULL;
    g_autoptr(GArray) all = ARRAY_OF(PartInstruction);
    for (u64 at = 0; at < part->size;) {
        const Effect effect = arch_effect_at(arch, code, at);
        if (!effect.size)
            return NULL;
        ARRAY_ADD(PartInstruction, all, .address = part->start + at, .effect = effect);
        at += effect.size;
    }
    FOR_EACH(PartInstruction, instruction, all) {
        const u64 to = jump_target(instruction);
        if (!part_has(part, to))
            continue;
        const PartInstruction *found = &g_array_index(all, PartInstruction, index_at(all, to));
        /* Some code jumps over a lock prefix. */
        const bool skips_lock = to == found->address + 1 && code.data[to - part->start - 1] == 0xf0;
        if (found->address != to && !skips_lock)
            return NULL;
    }
    return all->len ? g_steal_pointer(&all) : NULL;
}

/* Whether direct jumps within the part can lead from the instruction back to it. */
static bool is_in_loop(const Part *part, const GArray *instructions, u64 address)
{
    const guint first = index_at(instructions, address);
    g_autofree bool *is_reached = g_new0(bool, instructions->len);
    g_autoptr(GArray) pending = ARRAY_OF(u64);
    g_array_append_val(pending, address);
    for (guint i = 0; i < pending->len; i++) {
        const u64 at = g_array_index(pending, u64, i);
        if (!part_has(part, at))
            continue;
        const guint index = index_at(instructions, at);
        if (i && index == first)
            return true;
        if (is_reached[index])
            continue;
        is_reached[index] = true;
        const PartInstruction *instruction = &g_array_index(instructions, PartInstruction, index);
        const Effect *effect = &instruction->effect;
        const u64 successors[] = {jump_target(instruction),
                                  effect_continues(effect) ? instruction->address + effect->size
                                                           : 0};
        g_array_append_vals(pending, successors, G_N_ELEMENTS(successors));
    }
    return false;
}

/* Whether the function is known to have a frame on the stack, so that a jump is no tail call. */
static bool has_frame(const Search *search, const Program *program, u64 address)
{
    u64 offset;
    const CfiRow *row = program->cfi && elf_file_offset_of(program->file, address, &offset)
                            ? cfi_reader_row(program->cfi, offset)
                            : NULL;
    return row && cfi_row_has_frame(row, search->arch);
}

static void add_boundary(const Search *search, const Part *part, u64 address, unsigned roles)
{
    roles |= part->is_callee ? BOUNDARY_IN_CALLEE : 0;
    FOR_EACH(Boundary, known, search->boundaries) {
        if (known->target == part->target && known->address == address) {
            known->roles |= roles;
            return;
        }
    }
    ARRAY_ADD(Boundary, search->boundaries, .target = part->target, .address = address,
              .roles = roles);
}

/* A probe with no role shows that a conditional jump was not taken. */
static void add_jump(const Search *search, const Part *part, const PartInstruction *jump,
                     unsigned role)
{
    const u64 next = jump->address + jump->effect.size;
    add_boundary(search, part, jump->address, role);
    if (jump->effect.control == CONTROL_BRANCH && part_has(part, next))
        add_boundary(search, part, next, 0);
}

static const Part *known_part(const Search *search, const ProbeTarget *target, u64 address)
{
    FOR_EACH(Part, part, search->parts)
        if (part_has(part, address) && str_equal(part->target->path, target->path))
            return part;
    return NULL;
}

/* False if there is no telling where the code at the address ends. */
static bool add_part(const Search *search, const ProbeTarget *target, u64 address, bool is_callee)
{
    const Program *program = target->program;
    const FunctionCopy *symbol = program_function_at(program, address);
    Part part = {.target = target, .is_callee = is_callee};
    u64 offset;
    if (symbol) {
        part.start = symbol->entry;
        part.size = symbol->size;
    } else if (elf_file_offset_of(program->file, address, &offset)) {
        const FileRange range = binary_function_range(program->binary, offset);
        part.start = address - (offset - range.start);
        part.size = range.end - range.start;
    }
    if (!part.size || search->parts->len >= MOST_PARTS)
        return false;
    g_array_append_val(search->parts, part);
    return true;
}

/* Adds each version of the function that the file defines. False if there is none. Which code an
 * IFUNC stands for is known only at run time. */
static bool add_definitions(Search *search, const ProbeTarget *target, const char *symbol)
{
    bool has_any = false;
    FOR_EACH(FunctionCopy, function, target->program->functions) {
        if ((function->kind != FUNCTION_PLAIN && function->kind != FUNCTION_IFUNC) ||
            !str_equal(function->raw, symbol))
            continue;
        has_any = true;
        if (function->kind == FUNCTION_IFUNC || !(known_part(search, target, function->entry) ||
                                                  add_part(search, target, function->entry, true)))
            search->may_escape = true;
    }
    return has_any;
}

static bool follow_stub(Search *search, const ProbeTarget *target, const char *symbol)
{
    for (guint i = 0; target && !add_definitions(search, target, symbol); i++)
        target = loaded_files_library(search->files, i);
    return target;
}

static bool is_stub_of_copy(const Search *search, const FunctionCopy *symbol)
{
    FOR_EACH(Part, part, search->parts)
        if (part->is_copy && symbol && symbol->kind == FUNCTION_PLT_STUB &&
            str_equal(part->symbol, symbol->raw))
            return true;
    return false;
}

static void follow_jump(Search *search, const Part *part, const PartInstruction *jump)
{
    const u64 to = jump_target(jump);
    const Program *program = part->target->program;
    const Part *known = part_has(part, to) ? part : known_part(search, part->target, to);
    if (known && known->is_copy && to == known->start) {
        add_jump(search, part, jump, part->is_callee ? BOUNDARY_RECURS : BOUNDARY_RESTARTS);
        return;
    }
    if (known && known->is_callee == part->is_callee)
        return;
    const FunctionCopy *symbol = program_function_at(program, to);
    if (is_stub_of_copy(search, symbol)) {
        add_jump(search, part, jump, BOUNDARY_RECURS);
        return;
    }
    const bool is_tail_call =
        !(symbol && strstr(symbol->raw, ".cold")) && !has_frame(search, program, jump->address);
    const bool is_followed =
        known || (symbol && symbol->kind == FUNCTION_PLT_STUB
                      ? follow_stub(search, part->target, symbol->raw)
                      : add_part(search, part->target, to, is_tail_call || part->is_callee));
    search->may_escape |= !is_followed;
    if (is_followed && is_tail_call && !part->is_callee)
        add_jump(search, part, jump, BOUNDARY_LEAVES);
}

static bool scan_part(Search *search, const Part *part)
{
    g_autoptr(GArray) instructions = decode(search->arch, part);
    if (!instructions)
        return false;
    if (part->is_copy)
        add_boundary(search, part, part->start, BOUNDARY_ENTERS);
    const guint first = search->boundaries->len;
    FOR_EACH(PartInstruction, instruction, instructions) {
        const u64 address = instruction->address;
        const unsigned control = instruction->effect.control;
        if (control == CONTROL_RETURN)
            add_boundary(search, part, address, BOUNDARY_RETURNS);
        else if (control == CONTROL_STUB_JUMP)
            search->may_escape = true;
        else if (control == CONTROL_COMPUTED_JUMP)
            search->may_escape |= !has_frame(search, part->target->program, address);
        else if (jump_target(instruction))
            follow_jump(search, part, instruction);
    }
    for (guint i = first; i < search->boundaries->len; i++) {
        const Boundary *boundary = &g_array_index(search->boundaries, Boundary, i);
        /* A restart leads to the entry, which is for boundaries_check_entries to judge. */
        search->probes_loop |= !(boundary->roles & BOUNDARY_RESTARTS) &&
                               is_in_loop(part, instructions, boundary->address);
    }
    return true;
}

static Part part_of_copy(const ProbeTarget *target, const FunctionCopy *copy)
{
    return (Part){.target = target,
                  .symbol = copy->raw,
                  .start = copy->entry,
                  .size = copy->size,
                  .is_copy = true};
}

/* Go starts a function again after growing its stack, which is rare and so is no loop. */
static bool starts_with_loop(const Part *part, u8 local_entry)
{
    g_autoptr(GArray) instructions = decode(part->target->program->arch, part);
    const PartInstruction *call = NULL;
    for (guint i = 0; instructions && i < instructions->len; i++) {
        const PartInstruction *instruction = &g_array_index(instructions, PartInstruction, i);
        const u64 to = jump_target(instruction);
        if (to == part->start || to == part->start + local_entry) {
            const FunctionCopy *called =
                call ? program_function_at(part->target->program,
                                           call->address + (u64)call->effect.target)
                     : NULL;
            if (!called || !g_str_has_prefix(called->raw, "runtime.morestack"))
                return true;
        }
        if (instruction->effect.control != CONTROL_NEXT)
            call = instruction->effect.control == CONTROL_CALL ? instruction : NULL;
    }
    return false;
}

bool boundaries_check_entries(const ProbeTarget *target, const GPtrArray *copies, GError **error)
{
    FOR_EACH_POINTER(FunctionCopy, copy, copies) {
        const Part part = part_of_copy(target, copy);
        if (target->program->arch && starts_with_loop(&part, copy->local_entry))
            return fail(
                error, ERROR_UNSUPPORTED,
                "its first instruction is in a loop, which a probe would slow on every iteration");
    }
    return true;
}

GArray *boundaries_find(const ProbeTarget *target, const GPtrArray *copies, LoadedFiles *files,
                        bool *may_escape, GError **error)
{
    g_autoptr(GArray) parts = ARRAY_OF(Part);
    g_autoptr(GArray) boundaries = ARRAY_OF(Boundary);
    Search search = {
        .arch = target->program->arch, .files = files, .parts = parts, .boundaries = boundaries};
    /* Others have conditional returns, data among their code, or returns that take no probe. */
    if (!search.arch || !(search.arch->call_pushes || search.arch == &arch_arm64))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "perch probes return instructions only on x86 and arm64");
    FOR_EACH_POINTER(FunctionCopy, copy, copies) {
        const Part part = part_of_copy(target, copy);
        g_array_append_val(parts, part);
    }
    for (guint i = 0; i < parts->len; i++) {
        const Part part = g_array_index(parts, Part, i);
        if (scan_part(&search, &part))
            continue;
        if (part.is_copy)
            return fail_null(error, ERROR_UNSUPPORTED,
                             "its symbol has no size, or covers more than instructions");
        search.may_escape = true;
    }
    if (search.probes_loop)
        return fail_null(
            error, ERROR_UNSUPPORTED,
            "a probe at its conditional tail call would slow a loop on every iteration");
    *may_escape = search.may_escape;
    FOR_EACH(Boundary, boundary, boundaries)
        if (boundary->roles & BOUNDARY_RETURNS)
            return g_steal_pointer(&boundaries);
    return fail_null(error, ERROR_UNSUPPORTED, "%s",
                     search.may_escape ? "it ends in a tail call that perch cannot follow"
                                       : "it never returns");
}
