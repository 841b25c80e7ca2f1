/*
 * Every field of a sample. For an integer member of Sample, one entry is all that it takes:
 *
 *     {"name", "Column Header", NUMBER(member), RECORDED_BY(SAMPLE_TYPE_BIT)},
 *
 * That makes it a sort key, a column, a field of script -F, --where and data convert -F, and a
 * number in Python and libperch. A key that is worked out from a place, or from another part of a
 * SampleContext, has a writer here too.
 */
#include "base/text.h"
#include "fields/data_source_text.h"
#include "fields/field.h"
#include "fields/keys/branch_keys.h"
#include "fields/keys/sample_keys.h"
#include "fields/keys/type_keys.h"
#include "fields/place_text.h"

#define KEY_NUMBER(name, value)                                                \
    static i64 name(G_GNUC_UNUSED const Field *field, const FieldInput *input) \
    {                                                                          \
        return (i64)(value);                                                   \
    }

KEY_NUMBER(pid_of, input->context->pid)
KEY_NUMBER(tid_of, input->context->tid)
KEY_NUMBER(cpu_of, input->context->cpu)
KEY_NUMBER(time_of, input->context->time)
KEY_NUMBER(parallelism_of, input->context->parallelism)
KEY_NUMBER(cycles_of, input->context->branch_cycles)
KEY_NUMBER(symbol_size_of, input->place->scope.symbol ? input->place->scope.symbol->size : 0)
KEY_NUMBER(weight_of, input->context->weight)
KEY_NUMBER(total_weight_of, input->context->weight * input->samples)
KEY_NUMBER(instruction_latency_of, input->named_access->access->instruction_latency)

FIELD_WRITER(write_number)
{
    text_signed(out, field_number(field, input), 0);
}

FIELD_WRITER(write_number_or_dash)
{
    if (field_number(field, input))
        text_signed(out, field_number(field, input), 0);
    else
        text_char(out, '-');
}

FIELD_WRITER(write_comm)
{
    comm_write(input->context->comm, input->context->tid, out);
}

FIELD_WRITER(write_task)
{
    text_signed(out, field_number(field, input), 7);
    text_char(out, ':');
    write_comm(field, input, style, out);
}

FIELD_WRITER(write_cpu)
{
    g_string_append_printf(out, "%.3d", input->context->cpu);
}

FIELD_WRITER(write_time)
{
    text_time(out, input->context->time, 0, style->nanoseconds);
}

FIELD_WRITER(write_state)
{
    text_add(out, wait_kind_name(event_wait_kind(input->event)));
}

FIELD_WRITER(write_command_line)
{
    if (input->context->life)
        text_add(out, execution_command_line(input->context->execution));
    else
        write_comm(field, input, style, out);
}

static void write_of_sleep(const SleepContext *sleep, const char *name, GString *out)
{
    text_add(out, !sleep ? "-" : *name ? name : "[unknown]");
}

FIELD_WRITER(write_syscall)
{
    write_of_sleep(input->sleep, input->sleep ? input->sleep->syscall : "", out);
}

FIELD_WRITER(write_wchan)
{
    write_of_sleep(input->sleep, input->sleep ? input->sleep->wchan : "", out);
}

FIELD_WRITER(write_waker)
{
    if (input->sleep)
        waker_write(input->sleep, input->waker, out);
    else
        text_char(out, '-');
}

FIELD_WRITER(write_dso)
{
    text_add(out, place_binary_name(field_place(field, input)));
}

static void write_place(const Place *place, const FieldStyle *style, bool with_offset, GString *out)
{
    const Symbol *symbol = place->scope.symbol;
    place_write_mode(place, style->is_bare, out);
    if (!symbol) {
        g_string_append_printf(out, "0x%016" PRIx64,
                               with_offset ? frame_shown_offset(place->frame)
                                           : place_unnamed_offset(place));
        return;
    }
    text_add(out, place_function_name(place));
    if (with_offset && location_function(place->location))
        g_string_append_printf(out, "+0x%" PRIx64, place_symbol_offset(place));
    if (symbol->is_inlined)
        text_add(out, " (inlined)");
}

FIELD_WRITER(write_symbol)
{
    write_place(field_place(field, input), style, false, out);
}

FIELD_WRITER(write_symbol_offset)
{
    write_place(field_place(field, input), style, true, out);
}

FIELD_WRITER(write_line)
{
    place_write_line(field_place(field, input), style->full_source_path, out);
}

FIELD_WRITER(write_file)
{
    place_write_file(input->place, style->full_source_path, out);
}

FIELD_WRITER(write_mispredicted)
{
    u16 flags = input->context->branch_flags;
    text_add(out, flags & BRANCH_MISPREDICTED ? "Y" : flags & BRANCH_PREDICTED ? "N" : "N/A");
}

FIELD_WRITER(write_in_transaction)
{
    text_char(out, input->context->branch_flags & BRANCH_IN_TRANSACTION ? 'T' : '.');
}

FIELD_WRITER(write_aborted)
{
    text_char(out, input->context->branch_flags & BRANCH_ABORTED ? 'A' : '.');
}

FIELD_WRITER(write_trace)
{
    if (input->tracepoint)
        tracepoint_print(input->tracepoint, input->raw, out);
    else
        text_add(out, "N/A");
}

FIELD_WRITER(write_measurement)
{
    if (event_is_estimated(input->event))
        text_add(out, "N/A");
    else
        text_signed(out, field_number(field, input), 0);
}

FIELD_WRITER(write_data_source)
{
    field->format(input->named_access->access->source, out);
}

FIELD_WRITER(write_data_name)
{
    text_add(out, input->named_access->name);
}

/* An estimate has few samples for each address, so its rows are of whole variables. */
FIELD_WRITER(write_data_symbol)
{
    const NamedAccess *data = input->named_access;
    place_write_mode(input->place, style->is_bare, out);
    if (event_is_estimated(input->event))
        text_add(out, data->name);
    else if (data->variable)
        g_string_append_printf(out, "%s+0x%" PRIx64, data->variable->name, data->variable_offset);
    else
        g_string_append_printf(out, "0x%016" PRIx64, data->access->address);
}

static void write_data_address(const FieldInput *input, const FieldStyle *style, bool is_known,
                               u64 address, GString *out)
{
    if (!is_known)
        return text_add(out, "N/A");
    place_write_mode(input->place, style->is_bare, out);
    g_string_append_printf(out, "0x%016" PRIx64, address);
}

FIELD_WRITER(write_cache_line)
{
    write_data_address(input, style, access_has_address(input->named_access->access),
                       input->named_access->access->address & -(u64)CACHE_LINE_SIZE, out);
}

FIELD_WRITER(write_physical_address)
{
    write_data_address(input, style, !event_is_estimated(input->event),
                       input->named_access->access->physical_address, out);
}

FIELD_WRITER(write_data_object)
{
    text_add(out, input->named_access->object->short_name);
}

FIELD_WRITER(write_data_page_size)
{
    page_size_text_write(input->named_access->access->page_size, out);
}

/* The kernel's PERF_TXN_ flags, and the code that the program aborted the transaction with. */
static void format_transaction(u64 value, GString *out)
{
    static const char *const flags[] = {"EL",    "TX",  "SYNC",      "ASYNC",
                                        "RETRY", "CON", "CAP-WRITE", "CAP-READ"};
    const size_t start = out->len;
    for (size_t bit = 0; bit < G_N_ELEMENTS(flags); bit++)
        if (value & BIT(bit))
            g_string_append_printf(out, out->len > start ? " %s" : "%s", flags[bit]);
    if (value >> PERF_TXN_ABORT_SHIFT)
        g_string_append_printf(out, ":%" PRIx64, value >> PERF_TXN_ABORT_SHIFT);
    text_add(out, out->len > start ? "" : "-");
}

#define NUMBER(name)                             \
    .member = {.offset = offsetof(Sample, name), \
               .size = sizeof((Sample){0}.name), \
               .is_signed = (typeof((Sample){0}.name)) - 1 < 1}
#define RECORDED_BY(type) .sample_type = PERF_SAMPLE_##type, .sample_type_name = #type
#define RECORDED_BY_EITHER(type, other) \
    .sample_type = PERF_SAMPLE_##type | PERF_SAMPLE_##other, .sample_type_name = #type

#define SYMBOL \
    .detail = DETAIL_SYMBOLS, .write = write_symbol, .write_identity = place_write_function_identity
#define SYMBOL_OFFSET .detail = DETAIL_SYMBOLS, .write = write_symbol_offset
#define LINE .detail = DETAIL_SYMBOLS | DETAIL_LINES, .write = write_line
#define SOURCE .needs = NEEDS_BRANCH
#define TARGET .needs = NEEDS_BRANCH, .is_of_target = true
#define OF_TYPE .detail = DETAIL_SYMBOLS | DETAIL_VARIABLES, YIELDS
#define ACCESS .needs = NEEDS_ACCESS
#define DATA_SOURCE ACCESS, .write = write_data_source
#define BLOCK .needs = NEEDS_BRANCH | NEEDS_BLOCK
#define AVERAGE_OF(number) .made_from = number, .measure = measure_number
#define YIELDS .yields_to_tracepoint = true

/* An abbreviated key is the first that fits, and `script` prints numbers in this order. */
const Field field_registry[] = {
    {"overhead_children", "Children", .row_sum = ROW_SUM_CHILDREN},
    {"overhead", "Overhead", .row_sum = ROW_SUM_SELF},
    {"latency_children", "Latency", .row_sum = ROW_SUM_LATENCY_CHILDREN,
     .needs = NEEDS_PARALLELISM},
    {"latency", "Latency", .row_sum = ROW_SUM_LATENCY, .needs = NEEDS_PARALLELISM, YIELDS},
    {"overhead_sys", "sys", .row_sum = ROW_SUM_KERNEL},
    {"overhead_us", "usr", .row_sum = ROW_SUM_USER},
    {"overhead_guest_sys", "guest sys", .row_sum = ROW_SUM_GUEST_KERNEL},
    {"overhead_guest_us", "guest usr", .row_sum = ROW_SUM_GUEST_USER},
    {"sample", "Samples", .row_sum = ROW_SUM_SAMPLES},
    {"period", "Period", NUMBER(period), .row_sum = ROW_SUM_PERIOD, .part = SHOW_PERIOD},

    {"comm", "Command", .needs = NEEDS_COMM, .write = write_comm, .part = SHOW_COMM},
    /* In perf's reports alone, "pid" is the thread's id, and the process's is "tgid". */
    {"pid", "    Pid:Command", NUMBER(pid), RECORDED_BY(TID), .needs = NEEDS_COMM | NEEDS_TID,
     .write = write_task, .number = tid_of, .part = SHOW_PID},
    {"tid", "    Tid:Command", NUMBER(tid), RECORDED_BY(TID), .needs = NEEDS_COMM | NEEDS_TID,
     .write = write_task, .number = tid_of, .part = SHOW_TID},
    {"tgid", "   Tgid:Command", .needs = NEEDS_COMM | NEEDS_PID, .write = write_task,
     .number = pid_of},
    {"cpu", "CPU", NUMBER(cpu), RECORDED_BY(CPU), .needs = NEEDS_CPU, .write = write_cpu,
     .number = cpu_of, .part = SHOW_CPU},
    {"time", "Time", NUMBER(time), RECORDED_BY(TIME), .needs = NEEDS_TIME, .write = write_time,
     .number = time_of, .part = SHOW_TIME},
    {"misc", .part = SHOW_MISC},
    {"event", .part = SHOW_EVENT},
    {"dso", "Shared Object", .write = write_dso, .part = SHOW_DSO},
    {"dsoff", .part = SHOW_DSOFF},
    {"symbol", "Symbol", SYMBOL, .script_name = "sym", .part = SHOW_SYM},
    {"symoff", "Symbol Offset", SYMBOL_OFFSET, .part = SHOW_SYMOFF},
    {"symbol_size", "Symbol size", .detail = DETAIL_SYMBOLS, .is_right_aligned = true,
     .write = write_number_or_dash, .number = symbol_size_of},
    {"srcline", "Source:Line", LINE, .part = SHOW_SRCLINE},
    {"srcfile", "Source File", .detail = DETAIL_LINES, .write = write_file},
    {"state", "State", .write = write_state},
    {"trace", "Trace output", .needs = NEEDS_RAW, .write = write_trace, .part = SHOW_TRACE},

    {"dso_from", "Source Shared Object", SOURCE, .write = write_dso},
    {"dso_to", "Target Shared Object", TARGET, .write = write_dso},
    {"symbol_from", "Source Symbol", SOURCE, SYMBOL},
    {"symbol_to", "Target Symbol", TARGET, SYMBOL},
    {"addr_from", "Source Address", SOURCE, SYMBOL_OFFSET},
    {"addr_to", "Target Address", TARGET, SYMBOL_OFFSET},
    {"srcline_from", "From Source:Line", SOURCE, LINE},
    {"srcline_to", "To Source:Line", TARGET, LINE},
    {"mispredict", "Branch Mispredicted", SOURCE, .write = write_mispredicted},
    {"in_tx", "Branch in transaction", SOURCE, .write = write_in_transaction},
    {"abort", "Transaction abort", SOURCE, .write = write_aborted},
    {"cycles", "Basic Block Cycles", SOURCE, .write = write_number_or_dash, .number = cycles_of},

    {"local_weight", "Local Weight", .needs = NEEDS_WEIGHT, .write = write_measurement,
     .number = weight_of},
    {"local_ins_lat", "Local INSTR Latency", ACCESS, .write = write_measurement,
     .number = instruction_latency_of},
    {"data", "Data", ACCESS, .write = write_data_name},
    {"symbol_daddr", "Data Symbol", ACCESS, .write = write_data_symbol},
    {"dso_daddr", "Data Object", ACCESS, .write = write_data_object},
    {"dcacheline", "Data Cacheline", ACCESS, .write = write_cache_line},
    {"phys_daddr", "Data Physical Address", ACCESS, .write = write_physical_address},
    {"op", "Mem Op", DATA_SOURCE, .format = source_write_operation},
    {"mem", "Memory access", DATA_SOURCE, .format = source_write_level},
    {"snoop", "Snoop", DATA_SOURCE, .format = source_write_snoop},
    {"tlb", "TLB access", DATA_SOURCE, .format = source_write_tlb},
    {"locked", "Locked", DATA_SOURCE, .format = source_write_lock},
    {"blocked", "Blocked", DATA_SOURCE, .format = source_write_block},

    /* In perf's reports alone, "addr" is the instruction's address, and not the data's. */
    {"addr", "Address", NUMBER(address), RECORDED_BY(ADDR), .is_hex = true, .made_from = "ip",
     YIELDS, .part = SHOW_ADDR, .is_raw_default = true},
    {"data_src", "Data Source", NUMBER(data_source), RECORDED_BY(DATA_SRC), .is_hex = true,
     .part = SHOW_DATA_SRC, .is_raw_default = true},
    {"weight", "Weight", NUMBER(weight), RECORDED_BY_EITHER(WEIGHT, WEIGHT_STRUCT),
     .needs = NEEDS_WEIGHT, .write = write_measurement, .number = total_weight_of,
     .precedes_ip = true, .is_raw_default = true},
    {"ins_lat", "Weight2", NUMBER(instruction_latency), RECORDED_BY(WEIGHT_STRUCT),
     AVERAGE_OF("ins_lat"), .precedes_ip = true, .is_raw_default = true},
    {"retire_lat", "Weight3", NUMBER(retire_latency), RECORDED_BY(WEIGHT_STRUCT),
     AVERAGE_OF("retire_lat"), .precedes_ip = true},
    {"ip", "IP", NUMBER(ip), RECORDED_BY(IP), .is_hex = true, .part = SHOW_IP},
    {"iregs", .sample_type = PERF_SAMPLE_REGS_INTR, .sample_type_name = "IREGS",
     .part = SHOW_IREGS},
    {"uregs", .sample_type = PERF_SAMPLE_REGS_USER, .sample_type_name = "UREGS",
     .part = SHOW_UREGS},
    {"brstack", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACK},
    {"brstacksym", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACKSYM},
    {"brstackoff", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACKOFF},
    {"flags", .part = SHOW_FLAGS},
    {"callindent", .part = SHOW_CALLINDENT},
    {"synth", .part = SHOW_SYNTH},
    {"insn", .part = SHOW_INSN},
    {"insnlen", .part = SHOW_INSNLEN},
    {"disasm", .part = SHOW_DISASM},
    {"brstackinsn", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACKINSN},
    {"brstackinsnlen", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACKINSNLEN},
    {"brstackdisasm", RECORDED_BY(BRANCH_STACK), .part = SHOW_BRSTACKDISASM},
    {"tod", RECORDED_BY(TIME), .part = SHOW_TOD},
    {"srccode", .part = SHOW_SRCCODE},
    {"bpf-output", .part = SHOW_BPF_OUTPUT},
    {"cgroup", "Cgroup", NUMBER(cgroup), RECORDED_BY(CGROUP), .made_from = "cgroup",
     .write = write_cgroup, YIELDS, .part = SHOW_CGROUP},
    {"machine_pid", .part = SHOW_MACHINE_PID},
    {"vcpu", .part = SHOW_VCPU},
    {"metric", RECORDED_BY(READ), .part = SHOW_METRIC},
    {"phys_addr", "Physical Address", NUMBER(physical_address), RECORDED_BY(PHYS_ADDR),
     .is_hex = true, .is_raw_default = true},
    {"data_page_size", "Data Page Size", NUMBER(data_page_size), RECORDED_BY(DATA_PAGE_SIZE),
     .format = page_size_text_write, ACCESS, .write = write_data_page_size, .is_raw_default = true},
    {"code_page_size", "Code Page Size", NUMBER(code_page_size), RECORDED_BY(CODE_PAGE_SIZE),
     .format = page_size_text_write, .is_raw_default = true},
    {"id", "ID", NUMBER(id), RECORDED_BY_EITHER(ID, IDENTIFIER)},
    {"transaction", "Transaction", NUMBER(transaction), RECORDED_BY(TRANSACTION),
     .format = format_transaction},

    {"cmdline", "Command line", .needs = NEEDS_COMM | NEEDS_LIFE, .write = write_command_line},
    {"syscall", "System call", .needs = NEEDS_SLEEP, .write = write_syscall},
    {"wchan", "Kernel wait", .needs = NEEDS_SLEEP, .write = write_wchan},
    {"waker", "Woken by", .needs = NEEDS_SLEEP,
     .detail = DETAIL_SYMBOLS | DETAIL_INLINES | DETAIL_LINES, .write = write_waker},
    {"parallelism", "Parallelism", .needs = NEEDS_PARALLELISM, .is_right_aligned = true,
     .write = write_number, .number = parallelism_of, YIELDS},
    {"parent", "Parent symbol", .needs = NEEDS_PARENT, .write = write_parent, YIELDS},
    {"comm_nodigit", "CommandNoDigit", .needs = NEEDS_COMM, .write = write_comm_without_digits},
    {"socket", "Socket", .needs = NEEDS_CPU, .write = write_socket, .number = socket_of, YIELDS},
    {"cgroup_id", "cgroup id (dev/inode)", .needs = NEEDS_CGROUP_NAMESPACE,
     .write = write_cgroup_namespace, YIELDS},
    {"dso_size", "DSO size", .is_right_aligned = true, .write = write_number_or_dash,
     .number = binary_size_of},
    {"weight1", "Weight1", AVERAGE_OF("weight")},
    {"weight2", "Weight2", AVERAGE_OF("ins_lat")},
    {"weight3", "Weight3", AVERAGE_OF("retire_lat")},
    {"p_stage_cyc", "Weight3", AVERAGE_OF("retire_lat")},
    {"local_retire_lat", "Local Retire Latency", .made_from = "retire_lat"},
    {"local_p_stage_cyc", "Local Pipeline Stage Cycle", .made_from = "retire_lat"},

    {"callchain_branch_predicted", "Predicted", .needs = NEEDS_HISTORY,
     .measure = measure_predictions, .mean_form = MEAN_PERCENT},
    {"callchain_branch_abort", "Abort", .needs = NEEDS_HISTORY, .measure = measure_aborts,
     .mean_form = MEAN_SUM},
    {"callchain_branch_cycles", "Cycles", .needs = NEEDS_HISTORY,
     .measure = measure_history_cycles},
    {"block_range", "[Program Block Range]", BLOCK, .detail = DETAIL_SYMBOLS | DETAIL_LINES,
     .write = write_block_range, .tells_frames_apart = true},
    {"avg_cycles", "Avg Cycles", BLOCK, .measure = measure_block_cycles},
    {"ipc_lbr", "IPC", BLOCK, .measure = measure_block_instructions, .mean_form = MEAN_RATIO},
    {"avg_cycles_share", "Avg Cycles%", BLOCK, .measure = measure_block_cycles,
     .mean_form = MEAN_SHARE},

    {"type", "Data Type", OF_TYPE, .write = write_data_type},
    {"typeoff", "Data Type Offset", OF_TYPE, .write = write_type_offset},
    {"typecln", "Data Type Cacheline", OF_TYPE, .write = write_type_cache_line},
    {"symbol_iaddr", "Code Symbol", SYMBOL_OFFSET},
    {"cache", "Cache", DATA_SOURCE, .format = source_write_cache, YIELDS},
    {"memory", "Memory", DATA_SOURCE, .format = source_write_memory, YIELDS},
    {"dtlb", "D-TLB", DATA_SOURCE, .format = source_write_data_tlb},
    {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(field_registry) <= MOST_FIELDS);
