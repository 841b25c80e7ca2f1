#include "record/side_band/kernel_code.h"

#include "base/file/file.h"
#include "kernel/clock.h"
#include "perfdata/pack.h"
#include "system/bpf_programs.h"
#include "system/host.h"
#include "system/kallsyms.h"
#include "system/modules.h"
#include "system/tracefs.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/mman.h>

/* Rounds can come thousands of times a second, and reading the lists takes a while. */
#define LEAST_PAUSE (100 * NS_PER_MS)

/* A module, a function of a BPF program, or a trampoline. */
typedef struct {
    u64 start, size;
    char *name;
    u16 type;      /* as a ksymbol record has it */
    Module module; /* has no name unless the range is a module */
    int program;   /* its BPF program's id, once that is known */
    bool is_gone;
} CodeRange;

struct KernelCode {
    const Event *event;
    KernelCodeOptions options;
    u64 text_start;   /* 0 if addresses are hidden */
    GArray *ranges;   /* by address */
    GArray *programs; /* the ids that were last listed */
    bool lists_programs, has_trampolines;
    u64 read_at, round_at;
};

static void range_clear(void *range)
{
    g_free(((CodeRange *)range)->name);
}

static GArray *ranges_new(void)
{
    GArray *ranges = ARRAY_OF(CodeRange);
    g_array_set_clear_func(ranges, range_clear);
    return ranges;
}

/* The index of the first range that starts at or after `start`. */
static guint index_of(const KernelCode *code, u64 start)
{
    guint low = 0;
    for (guint high = code->ranges->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(code->ranges, CodeRange, middle).start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* With a NULL name, matches any range that starts there. */
static CodeRange *find(const KernelCode *code, u64 start, const char *name)
{
    const guint index = index_of(code, start);
    CodeRange *range =
        index < code->ranges->len ? &g_array_index(code->ranges, CodeRange, index) : NULL;
    return range && range->start == start && (!name || str_equal(range->name, name)) ? range : NULL;
}

/* Takes ownership of the range's name. */
static void add(KernelCode *code, CodeRange *range)
{
    const guint index = index_of(code, range->start);
    if (find(code, range->start, NULL))
        g_array_remove_index(code->ranges, index);
    g_array_insert_vals(code->ranges, index, range, 1);
    range->name = NULL;
}

/* The sizes that the kernel gives for modules and trampolines can overlap other code. */
static u64 room_at(const KernelCode *code, u64 start)
{
    const guint next = index_of(code, start + 1);
    const u64 end =
        next < code->ranges->len ? g_array_index(code->ranges, CodeRange, next).start : UINT64_MAX;
    return MIN(end, code->text_start > start ? code->text_start : UINT64_MAX) - start;
}

static void pack_kernel_mmap(const KernelCode *code, MmapRecord mmap, GByteArray *out)
{
    mmap.pid = -1;
    mmap.protection = PROT_READ | PROT_EXEC;
    mmap.flags = MAP_PRIVATE;
    pack_mmap(out, code->event, &mmap, PERF_RECORD_MISC_KERNEL);
}

/* A KSYMBOL record also marks the unloading of a module, in perf as in perch. */
static void pack_range(const KernelCode *code, const CodeRange *range, u64 time, GByteArray *out)
{
    const u64 size = MIN(range->size, room_at(code, range->start));
    if (range->module.name && !range->is_gone)
        pack_kernel_mmap(code,
                         (MmapRecord){.start = range->start,
                                      .size = size,
                                      .build_id = range->module.build_id,
                                      .path = range->module.path},
                         out);
    else
        pack_ksymbol(
            out, code->event,
            &(KsymbolRecord){.start = range->start,
                             .size = (u32)size,
                             .type = range->type,
                             .flags = range->is_gone ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0,
                             .name = range->name});
    pack_set_time(out, code->event, time);
}

static void compare_modules(KernelCode *code, GArray *added)
{
    g_autoptr(GArray) loaded = modules_loaded();
    g_autoptr(GArray) fresh = ARRAY_OF(Module);
    FOR_EACH(CodeRange, range, code->ranges)
        range->is_gone = range->module.name;
    FOR_EACH(Module, module, loaded) {
        CodeRange *known = find(code, module->start, NULL);
        if (known && known->module.name == module->name)
            known->is_gone = false;
        else
            g_array_append_val(fresh, *module);
    }
    modules_identify(fresh);
    FOR_EACH(Module, module, fresh)
        ARRAY_ADD(CodeRange, added, .start = module->start, .size = module->size,
                  .name = g_strdup_printf("[%s]", module->name),
                  .type = PERF_RECORD_KSYMBOL_TYPE_OOL, .module = *module);
}

static void compare_programs(KernelCode *code, GArray *added)
{
    GArray *ids = bpf_program_ids();
    if (!ids)
        return;
    FOR_EACH(int, id, ids) {
        if (sorted_ints_have(code->programs, *id))
            continue;
        g_autoptr(GArray) functions = bpf_program_functions(*id, &code->has_trampolines);
        FOR_EACH(BpfFunction, function, functions) {
            CodeRange *known = find(code, function->start, function->name);
            if (known)
                known->program = *id;
            else
                ARRAY_ADD(CodeRange, added, .start = function->start, .size = function->size,
                          .name = g_steal_pointer(&function->name),
                          .type = PERF_RECORD_KSYMBOL_TYPE_BPF, .program = *id);
        }
    }
    FOR_EACH(CodeRange, range, code->ranges)
        if (g_str_has_prefix(range->name, BPF_PROGRAM_PREFIX))
            range->is_gone = !sorted_ints_have(ids, range->program);
    g_array_unref(code->programs);
    code->programs = ids;
}

/* Only kallsyms lists trampolines, and without sizes. The kernel's own records give each a page. */
static void list_trampolines(GArray *added)
{
    g_autoptr(GBytes) text = file_read_at(AT_FDCWD, HOST_KALLSYMS);
    KallsymsLine line;
    for (Cursor rest = cursor_over(bytes_view(text), false); kallsyms_next(&rest, &line);) {
        const bool is_bpf = bytes_equal_string(line.module, "[bpf]");
        if (!is_bpf && !bytes_equal_string(line.module, "[__builtin__ftrace]") &&
            !bytes_equal_string(line.module, "[__builtin__kprobes]"))
            continue;
        g_autofree char *name = g_strndup((const char *)line.name.data, line.name.size);
        if (!g_str_has_prefix(name, BPF_PROGRAM_PREFIX))
            ARRAY_ADD(CodeRange, added, .start = line.address, .size = (u64)getpagesize(),
                      .name = g_steal_pointer(&name),
                      .type = is_bpf ? PERF_RECORD_KSYMBOL_TYPE_BPF : PERF_RECORD_KSYMBOL_TYPE_OOL);
    }
}

static u64 time_now(const KernelCode *code)
{
    return clock_now(code->event->attr.clockid);
}

KernelCode *kernel_code_new(const Event *event, KernelCodeOptions options)
{
    KernelCode *code = g_new(KernelCode, 1);
    *code = (KernelCode){.event = event,
                         .options = options,
                         .text_start = kallsyms_host_text_start(),
                         .ranges = ranges_new(),
                         .programs = ARRAY_OF(int)};
    code->read_at = code->round_at = time_now(code);
    if (!code->text_start)
        return code;
    g_autoptr(GArray) added = ranges_new();
    compare_modules(code, added);
    /* Check the capability first: a seccomp filter may kill a process for trying bpf(). */
    code->lists_programs = options.lists_bpf && host_is_capable(CAP_SYS_ADMIN);
    if (code->lists_programs)
        compare_programs(code, added);
    /* The kernel takes a tenth of a second to print kallsyms, so read it only if trampolines are
     * likely. */
    if (options.lists_bpf && (code->has_trampolines || tracefs_hooks_functions()))
        list_trampolines(added);
    FOR_EACH(CodeRange, range, added)
        add(code, range);
    return code;
}

void kernel_code_free(KernelCode *code)
{
    g_array_unref(code->ranges);
    g_array_unref(code->programs);
    g_free(code);
}

void kernel_code_synthesize(const KernelCode *code, GByteArray *out)
{
    /* Finding the image's true end would take reading all of kallsyms, so it extends to the next
     * code. */
    const u64 start = code->text_start;
    pack_kernel_mmap(code,
                     (MmapRecord){.start = start,
                                  .size = start ? room_at(code, start) : 0,
                                  .file_offset = start,
                                  .build_id = host_kernel_build_id(),
                                  .path = KERNEL_NAME KERNEL_ANCHOR},
                     out);
    FOR_EACH(CodeRange, range, code->ranges)
        pack_range(code, range, 0, out);
}

void kernel_code_handle_ksymbol(KernelCode *code, const KsymbolRecord *symbol)
{
    const bool is_known = find(code, symbol->start, symbol->name);
    const bool is_gone = symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    if (is_known && is_gone)
        g_array_remove_index(code->ranges, index_of(code, symbol->start));
    else if (!is_known && !is_gone)
        add(code, &(CodeRange){.start = symbol->start,
                               .size = symbol->size,
                               .name = g_strdup(symbol->name),
                               .type = symbol->type});
}

void kernel_code_handle_loss(KernelCode *code)
{
    code->options.gets_all_ksymbols = false;
}

/* Without use_clockid, perch cannot read the records' clock to stamp its own. */
static bool can_poll(const KernelCode *code)
{
    return code->text_start && code->event->attr.flags & ATTR_USE_CLOCKID;
}

/*
 * Each change happened at some time since the last reading. New code is mapped only from now on. If
 * there is new code, removed code is unmapped as of the last round, since the new may be at its
 * address.
 */
void kernel_code_poll(KernelCode *code, GByteArray *out)
{
    const u64 last_round = code->round_at, now = code->round_at = time_now(code);
    if (!can_poll(code) || now - code->read_at < LEAST_PAUSE)
        return;
    code->read_at = now;
    g_autoptr(GArray) added = ranges_new();
    compare_modules(code, added);
    if (code->lists_programs && !code->options.gets_all_ksymbols)
        compare_programs(code, added);
    for (guint i = code->ranges->len; i--;) {
        const CodeRange *range = &g_array_index(code->ranges, CodeRange, i);
        if (range->is_gone) {
            pack_range(code, range, added->len ? last_round : now, out);
            g_array_remove_index(code->ranges, i);
        }
    }
    FOR_EACH(CodeRange, range, added)
        add(code, range);
    FOR_EACH(CodeRange, range, added)
        pack_range(code, find(code, range->start, NULL), now, out);
}

/* Whatever woke the last round, such as the exit of modprobe, may have changed the kernel's
 * code. */
u64 kernel_code_interval(const KernelCode *code)
{
    return can_poll(code) && code->read_at != code->round_at ? LEAST_PAUSE : UINT64_MAX;
}
