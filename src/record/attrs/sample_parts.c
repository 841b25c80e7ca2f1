#include "record/attrs/sample_parts.h"

#include "system/host.h"

enum { DEFAULT_STACK_COPY = 8192 };

static u16 deepest_chain(void)
{
    i64 limit = host_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    return (u16)CLAMP(limit, 0, G_MAXUINT16);
}

const Arch *host_arch(GError **error)
{
    return arch_named(host_machine(), false)
               ?: fail_null(error, ERROR_UNSUPPORTED, "perch does not know the registers of %s",
                            host_machine());
}

bool events_need_unwinding(const GPtrArray *events)
{
    FOR_EACH_POINTER(Event, event, events)
        if (attr_is_to_be_unwound(&event->attr))
            return true;
    return false;
}

static bool check_limits(const StackOptions *options, GError **error)
{
    if (options->copy_size > LARGEST_STACK_COPY)
        return fail(error, ERROR_INVALID, "a copy of the stack can be at most %d bytes",
                    LARGEST_STACK_COPY);
    return options->max_depth <= deepest_chain() ||
           fail(error, ERROR_INVALID,
                "the depth can be at most %u (raise kernel.perf_event_max_stack)", deepest_chain());
}

static bool parse_parameter(StackOptions *options, const char *word)
{
    if (options->method == STACKS_FRAME_POINTER && str_equal(word, "defer"))
        return options->defers = true;
    u64 *number = options->method == STACKS_DWARF || options->method == STACKS_LIVE
                      ? &options->copy_size
                  : options->method == STACKS_FRAME_POINTER ? &options->max_depth
                                                            : NULL;
    return number && !*number && g_ascii_string_to_unsigned(word, 10, 1, G_MAXUINT64, number, NULL);
}

bool stack_options_parse(StackOptions *options, const char *text, GError **error)
{
    static const char *const methods[] = {[STACKS_NONE] = "no",
                                          [STACKS_FRAME_POINTER] = "fp",
                                          [STACKS_DWARF] = "dwarf",
                                          [STACKS_LBR] = "lbr",
                                          [STACKS_LIVE] = "live"};
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    *options = (StackOptions){0};
    while (options->method < G_N_ELEMENTS(methods) &&
           !str_equal(words[0], methods[options->method]))
        options->method++;
    if (options->method == G_N_ELEMENTS(methods))
        return fail(error, ERROR_INVALID,
                    "unknown method '%s' (the methods are live, fp, dwarf and lbr)", words[0]);
    for (char **word = words + 1; *word; word++)
        if (!parse_parameter(options, *word))
            return fail(error, ERROR_INVALID,
                        "'%s' is not supported after %s (fp takes a depth and 'defer', and live "
                        "and dwarf a size in bytes)",
                        *word, words[0]);
    return check_limits(options, error);
}

bool stack_options_apply(const StackOptions *options, Attr *attr, GError **error)
{
    if (options->method == STACKS_NONE)
        return true;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    /* Set the limit explicitly, so that a reader can tell which stacks were cut by it. */
    attr->sample_max_stack = (u16)options->max_depth ?: deepest_chain();
    attr->flags |= options->defers ? ATTR_DEFER_CALLCHAIN : 0;
    if (options->method == STACKS_LBR) {
        if (attr->branch_sample_type)
            return fail(
                error, ERROR_INVALID,
                "LBR stacks cannot be had together with -b or -j, which use the same hardware");
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_NO_CYCLES |
                                   PERF_SAMPLE_BRANCH_NO_FLAGS;
    } else if (options->method != STACKS_FRAME_POINTER) {
        const Arch *arch = host_arch(error);
        if (!arch)
            return false;
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user |= arch->unwind_mask;
        attr->sample_stack_user =
            options->copy_size ? ((u32)options->copy_size + 7) & ~7U : DEFAULT_STACK_COPY;
        /* Live unwinding keeps the kernel's user call chain, to continue where the stack copy
         * ends. */
        attr->flags |= options->method == STACKS_DWARF ? ATTR_EXCLUDE_CALLCHAIN_USER : 0;
    }
    return check_limits(options, error);
}

bool stack_data_apply(u64 size, Attr *attr, GError **error)
{
    const Arch *arch = host_arch(error);
    if (!arch)
        return false;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user |= BIT(arch->sampled_as[arch->sp]);
    attr->sample_stack_user = ((u32)size + 7) & ~7U;
    attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_EXCLUDE_CALLCHAIN_KERNEL;
    return check_limits(&(StackOptions){.copy_size = size}, error);
}

/* `names` is indexed by bit. Only the bits in `allowed` are accepted. */
static bool parse_bits(const char *text, const char *const *names, u64 allowed, const char *kind,
                       u64 *mask, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *mask = 0;
    for (char **word = words; *word; word++) {
        g_autoptr(GString) known = g_string_new(NULL);
        u64 found = 0;
        for (unsigned bit = 0; bit < 64; bit++) {
            if (!(allowed & BIT(bit)))
                continue;
            found |= g_ascii_strcasecmp(g_strstrip(*word), names[bit]) == 0 ? BIT(bit) : 0;
            g_string_append_printf(known, " %s", names[bit]);
        }
        if (!found)
            return str_equal(*word, "?")
                       ? fail(error, ERROR_INVALID, "the %ss are%s", kind, known->str)
                       : fail(error, ERROR_INVALID, "unknown %s '%s' (there are%s)", kind, *word,
                              known->str);
        *mask |= found;
    }
    return *mask || fail(error, ERROR_INVALID, "the list is empty");
}

bool branch_filter_parse(const char *text, u64 *mask, GError **error)
{
    static const char *const names[] = {
        "u",        "k",         "hv",        "any",      "any_call", "any_ret", "ind_call",
        "abort_tx", "in_tx",     "no_tx",     "cond",     "stack",    "ind_jmp", "call",
        "no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
    };
    if (!parse_bits(text, names, BIT(G_N_ELEMENTS(names)) - 1, "branch filter", mask, error))
        return false;
    *mask |= *mask & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL ? 0 : PERF_SAMPLE_BRANCH_ANY;
    return true;
}

bool register_list_parse(const char *text, u64 *mask, GError **error)
{
    const Arch *arch = host_arch(error);
    *mask = arch ? arch->sampled_mask : 0;
    return arch && (!text || parse_bits(text, arch->register_names, arch->sampled_mask, "register",
                                        mask, error));
}
