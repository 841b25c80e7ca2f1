#include "ui/recording/attr_text.h"

#include "base/text.h"

/* Each list is in the order of the bits. */
#define SAMPLE_BITS                                                                       \
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER " \
    "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "   \
    "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_BITS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_BITS                                                                         \
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK " \
    "IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"
#define FLAG_BITS                                                                                 \
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap " \
    "comm freq inherit_stat enable_on_exec task watermark precise_ip precise_ip mmap_data "       \
    "sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user "   \
    "mmap2 comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event "     \
    "aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain " \
    "defer_output"
#define DECIMAL NULL
#define HEX ""

typedef struct {
    GString *out;
    const char *equals;
} List;

/* `bit_names` may be DECIMAL. Bits beyond the names follow them in hexadecimal, so HEX has none. */
static void add(List *list, const char *name, u64 bits, const char *bit_names)
{
    if (!bits)
        return;
    g_string_append_printf(list->out, ", %s%s", name, list->equals);
    if (!bit_names)
        return text_unsigned(list->out, bits, 0);
    g_auto(GStrv) names = g_strsplit(bit_names, " ", -1);
    for (unsigned bit = 0; names[bit]; bit++) {
        if (bits & BIT(bit)) {
            bits &= ~BIT(bit);
            g_string_append_printf(list->out, "%s%s", names[bit], bits ? "|" : "");
        }
    }
    if (bits)
        g_string_append_printf(list->out, "0x%" PRIx64, bits);
}

void attr_text_write(const Attr *attr, const char *equals, GString *out)
{
    List list = {.out = out, .equals = equals};
    /* These two say what the event is, so 0 is worth showing. */
    g_string_append_printf(out, "type%s%u", equals, attr->type);
    add(&list, "size", attr->size, DECIMAL);
    g_string_append_printf(out, ", config%s%#" PRIx64, equals, attr->config);
    add(&list, "{ sample_period, sample_freq }", attr->period, DECIMAL);
    add(&list, "sample_type", attr->sample_type, SAMPLE_BITS);
    add(&list, "read_format", attr->read_format, READ_BITS);
    g_auto(GStrv) flags = g_strsplit(FLAG_BITS, " ", -1);
    for (unsigned bit = 0; flags[bit]; bit++)
        if (bit != ATTR_PRECISE_SHIFT + 1)
            add(&list, flags[bit],
                bit == ATTR_PRECISE_SHIFT ? attr_precision(attr) : attr->flags >> bit & 1, DECIMAL);
    add(&list, "{ wakeup_events, wakeup_watermark }", attr->wakeup, DECIMAL);
    add(&list, "bp_type", attr->bp_type, DECIMAL);
    add(&list, "{ bp_addr, config1 }", attr->config1, HEX);
    add(&list, "{ bp_len, config2 }", attr->config2, HEX);
    add(&list, "branch_sample_type", attr->branch_sample_type, BRANCH_BITS);
    add(&list, "sample_regs_user", attr->sample_regs_user, HEX);
    add(&list, "sample_stack_user", attr->sample_stack_user, DECIMAL);
    add(&list, "clockid", (u32)attr->clockid, DECIMAL);
    add(&list, "sample_regs_intr", attr->sample_regs_intr, HEX);
    add(&list, "aux_watermark", attr->aux_watermark, DECIMAL);
    add(&list, "sample_max_stack", attr->sample_max_stack, DECIMAL);
    add(&list, "aux_sample_size", attr->aux_sample_size, DECIMAL);
    add(&list, "aux_start_paused", attr->aux_action & 1, DECIMAL);
    add(&list, "aux_pause", attr->aux_action >> 1 & 1, DECIMAL);
    add(&list, "aux_resume", attr->aux_action >> 2 & 1, DECIMAL);
    add(&list, "sig_data", attr->sig_data, DECIMAL);
    add(&list, "config3", attr->config3, HEX);
    add(&list, "config4", attr->config4, HEX);
}
