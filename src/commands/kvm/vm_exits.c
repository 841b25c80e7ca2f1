#include "commands/kvm/vm_exits.h"

#include "base/text.h"
#include "engine/tracepoint_pass.h"

const char *const exit_grouping_names[] = {
    [EXITS_BY_REASON] = "vmexit", [EXITS_BY_ADDRESS] = "mmio", [EXITS_BY_PORT] = "ioport", NULL};
const char *const exit_key_names[EXIT_KEYS + 1] = {
    [EXIT_COUNT] = "sample|percent_sample",
    [EXIT_MEAN] = "time|mean_t",
    [EXIT_TOTAL] = "percent_time",
    [EXIT_MAX] = "max_t",
    [EXIT_MIN] = "min_t",
};

enum { VM_EXIT = 1, VM_ENTRY, MMIO_ACCESS, PORT_ACCESS };
enum { VCPU, CAUSE, MODE }; /* the last two are the key of a row */
enum { MMIO_READ = 1, MMIO_WRITE = 2 };

/* By grouping, the kind of hit that makes a row. */
static const int counted[] = {VM_EXIT, MMIO_ACCESS, PORT_ACCESS};

/* In the order of their kinds. */
static const TraceSpec specs[] = {
    {"kvm:kvm_exit", VM_EXIT, {"vcpu_id", "exit_reason|esr_ec|trap", "isa|ret"}},
    {"kvm:kvm_entry", VM_ENTRY, {"vcpu_id"}},
    {"kvm:kvm_mmio", MMIO_ACCESS, {NULL, "gpa", "type"}},
    {"kvm:kvm_pio", PORT_ACCESS, {NULL, "port", "rw"}},
    {0},
};

typedef struct {
    bool has_id;
    i64 id;
    u64 exited_at; /* 0 while the vCPU is in the guest, or if the time is unknown */
    ExitRow *row;  /* of the exit that the host is handling */
    u64 since;
} Vcpu;

/* Takes the reason's name from the print format. x86 prints "reason NAME rip", and arm64 "KIND:
 * HSR_EC: 0x1 (CLASS)". */
static void name_reason(const TraceHit *hit, ExitRow *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    tracepoint_print(hit->binding->tracepoint, hit->sample->raw, text);
    g_autoptr(GRegex) pattern =
        g_regex_new("(?|reason (.+?) rip|^TRAP: .*?\\((\\w+)\\)|^(\\w+): HSR_EC)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name = g_regex_match(pattern, text->str, 0, &match)
                                ? g_match_info_fetch(match, 1)
                                : g_strdup_printf("0x%" PRIx64, hit_number(hit, CAUSE));
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " _-|", '?');
    g_strlcpy(row->name, name, sizeof row->name);
}

static ExitRow *count(const VmExits *exits, const Vcpu *vcpu, const TraceHit *hit)
{
    if (!hit->is_selected ||
        (exits->options->vcpu >= 0 && (!vcpu->has_id || vcpu->id != exits->options->vcpu)))
        return NULL;
    const u64 key[] = {hit_number(hit, CAUSE), hit_number(hit, MODE)};
    ExitRow *row = intern(exits->rows, key, sizeof key);
    if (!*row->name && hit->kind == VM_EXIT)
        name_reason(hit, row);
    else if (!*row->name)
        g_snprintf(row->name, sizeof row->name, "0x%" PRIx64 ":%s", key[0],
                   hit->kind == PORT_ACCESS ? (key[1] ? "POUT" : "PIN")
                   : key[1] == MMIO_WRITE   ? "W"
                                            : "R");
    row->count++;
    return row;
}

static void end_exit(const VmExits *exits, const Vcpu *vcpu, ExitRow *row, u64 since,
                     const Sample *sample)
{
    const ExitOptions *options = exits->options;
    const u64 duration = time_between(since, sample->time);
    stats_add(&row->time, duration);
    if (options->on_slow_exit && duration / 1000 > options->slow_us &&
        !text_list_has("HLT hlt idle-halt WFx", " ", row->name))
        options->on_slow_exit(options->context, &(SlowExit){.row = row,
                                                            .ended_at = sample->time,
                                                            .duration = duration,
                                                            .pid = sample->pid,
                                                            .vcpu = vcpu->has_id ? vcpu->id : -1});
}

/* kvm_mmio fires before the host handles a write, but after it has handled a read. */
static void handle_hit(void *context, const TraceHit *hit)
{
    const VmExits *exits = context;
    const u64 time = hit->sample->time;
    Vcpu *vcpu = intern(exits->vcpus, &hit->task, sizeof hit->task);
    if (hit_has(hit, VCPU)) {
        vcpu->has_id = true;
        vcpu->id = (i64)hit_number(hit, VCPU);
    }
    if (hit->kind == VM_ENTRY && vcpu->row)
        end_exit(exits, vcpu, vcpu->row, vcpu->since, hit->sample);
    if (hit->kind == VM_ENTRY || hit->kind == VM_EXIT) {
        vcpu->row = NULL;
        vcpu->exited_at = hit->kind == VM_EXIT ? time : 0;
    }
    if (hit->kind != counted[exits->options->grouping])
        return;
    if (hit->kind != MMIO_ACCESS || hit_number(hit, MODE) == MMIO_WRITE) {
        vcpu->row = count(exits, vcpu, hit);
        vcpu->since = time;
    } else if (hit_number(hit, MODE) == MMIO_READ) {
        ExitRow *row = count(exits, vcpu, hit);
        if (row && vcpu->exited_at)
            end_exit(exits, vcpu, row, vcpu->exited_at, hit->sample);
    }
}

static void forget_exits(void *context)
{
    FOR_EACH_POINTER(Vcpu, vcpu, intern_values(((VmExits *)context)->vcpus))
        *vcpu = (Vcpu){.has_id = vcpu->has_id, .id = vcpu->id};
}

static bool handle_tick(void *context, u64 time)
{
    VmExits *exits = context;
    const ExitOptions *options = exits->options;
    if (!options->refresh || time < exits->refresh_at)
        return true;
    const bool is_first = !exits->refresh_at;
    exits->refresh_at = time + options->refresh_ns;
    if (is_first)
        return true;
    const bool should_continue = options->refresh(options->context, exits);
    FOR_EACH_POINTER(ExitRow, row, intern_values(exits->rows)) {
        row->count = 0;
        row->time = (Stats){0};
    }
    return should_continue;
}

bool vm_exits_read(VmExits *exits, Session *session, const Filter *filter,
                   const ExitOptions *options, GError **error)
{
    *exits = (VmExits){.session = session,
                       .options = options,
                       .rows = intern_table_new(sizeof(ExitRow)),
                       .vcpus = intern_table_new(sizeof(Vcpu))};
    const char *needed = specs[counted[options->grouping] - VM_EXIT].tracepoint;
    if (!session_has_tracepoint(session, needed))
        return fail(error, ERROR_UNSUPPORTED,
                    "%s has no %s events (make one with 'perch kvm stat record')",
                    reader_path(session->reader), needed);
    tracepoint_pass_run(session, &(TracepointPass){.specs = specs,
                                                   .filter = filter,
                                                   .context = exits,
                                                   .on_hit = handle_hit,
                                                   .on_loss = forget_exits,
                                                   .on_tick = handle_tick});
    return true;
}

void vm_exits_clear(VmExits *exits)
{
    intern_table_free(exits->rows);
    intern_table_free(exits->vcpus);
}

#define SORT_KEYS(row)                                                                          \
    ((const u64[]){(row)->count, stats_mean(&(row)->time), (row)->time.total, (row)->time.most, \
                   (row)->time.least})

static int compare_rows(const void *a, const void *b, void *order)
{
    const ExitRow *one = *(ExitRow *const *)a, *other = *(ExitRow *const *)b;
    return key_list_compare(order, SORT_KEYS(one), SORT_KEYS(other))
               ?: COMPARE(other->count, one->count);
}

GPtrArray *vm_exits_sorted(const VmExits *exits)
{
    GPtrArray *rows = g_ptr_array_new();
    FOR_EACH_POINTER(ExitRow, row, intern_values(exits->rows))
        if (row->count || row->time.count)
            g_ptr_array_add(rows, row);
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)&exits->options->order);
    return rows;
}
