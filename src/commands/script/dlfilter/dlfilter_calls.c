#include "commands/script/dlfilter/dlfilter_calls.h"

#include "commands/script/sample_facts.h"
#include "fields/place_text.h"
#include "symbols/cache/cache_binary.h"
#include "symbols/elf/elf_layout.h"
#include "symbols/executed_code.h"

typedef struct perf_dlfilter_al AddressLocation;

void dlfilter_context_init(DlfilterContext *context, const GPtrArray *arguments)
{
    *context = (DlfilterContext){.arguments = arguments,
                                 .words = ARRAY_OF(u64),
                                 .comm = g_string_new(NULL),
                                 .build_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void dlfilter_context_clear(DlfilterContext *context)
{
    g_array_unref(context->words);
    g_string_free(context->comm, true);
    g_hash_table_unref(context->build_ids);
}

static void copy_words(DlfilterContext *context, const Sample *sample)
{
    const u32 depth = sample->chain.count;
    u64 *words = (u64 *)g_array_set_size(context->words, depth + sample->branches.count + 1)->data;
    for (u32 i = 0; i < depth; i++)
        words[i] = words_at(sample->chain, i);
    for (u32 i = 0; i < sample->branches.count; i++)
        words[depth + i] = words_at(sample->branches, i);
    context->sample.raw_callchain_nr = depth;
    context->sample.raw_callchain = depth ? (const __u64 *)words : NULL;
    context->sample.brstack_nr = sample_branch_count(sample);
    context->sample.brstack = sample->branches.count ? (const void *)(words + depth) : NULL;
}

void dlfilter_context_enter(DlfilterContext *context, Worker *worker, bool is_filtered)
{
    const Sample *sample = &worker->sample;
    context->worker = worker;
    context->is_filtered = is_filtered;
    context->sample = (struct perf_dlfilter_sample){
        .size = sizeof context->sample,
        .ins_lat = sample->instruction_latency,
        .p_stage_cyc = sample->retire_latency,
        .ip = sample->ip,
        .pid = sample->pid,
        .tid = sample->tid,
        .time = sample->time,
        .addr = sample->address,
        .id = sample->id,
        .stream_id = worker_stream_id(worker),
        .period = sample->period,
        .weight = sample->weight,
        .transaction = sample->transaction,
        .cpu = sample->cpu,
        .flags = worker_flow_detail(worker).flags,
        .data_src = sample->data_source,
        .phys_addr = sample->physical_address,
        .data_page_size = sample->data_page_size,
        .code_page_size = sample->code_page_size,
        .cgroup = sample->cgroup,
        .cpumode = record_cpu_mode(&worker->current->record),
        .addr_correlates_sym = attr_has_named_address(&worker->event->attr),
        .misc = sample->misc,
        .raw_size = (u32)sample->raw.size,
        .raw_data = sample->raw.data,
        .event = worker->event->name,
        .vcpu = -1,
    };
    copy_words(context, sample);
}

static BuildId *build_id_of(const DlfilterContext *context, const Binary *binary)
{
    BuildId *id = g_hash_table_lookup(context->build_ids, binary);
    if (!id) {
        id = g_new(BuildId, 1);
        *id = binary_build_id(binary);
        g_hash_table_insert(context->build_ids, (void *)binary, id);
    }
    return id;
}

static AddressLocation describe(const DlfilterContext *context, Frame frame)
{
    const Location *location = frame_locate(&frame, context->worker->session->catalog);
    const Binary *binary = location->binary;
    const Symbol *function = location_function(location);
    AddressLocation al = {.size = sizeof al,
                          .addr = frame_shown_offset(frame),
                          .is_kernel_ip = frame.cpu_mode == PERF_RECORD_MISC_KERNEL};
    if (frame.binary) {
        const ElfFile *file = binary_user_file(binary);
        BuildId *id = build_id_of(context, binary);
        al.dso = binary->long_name;
        al.is_64_bit = file ? elf_file_word_size(file) == sizeof(u64) : al.addr > UINT32_MAX;
        al.buildid_size = id->size;
        al.buildid = id->bytes;
    }
    if (function) {
        al.sym = function->name;
        al.symoff = (u32)place_symbol_offset(&(Place){.frame = frame, .location = location});
        al.sym_start = al.addr - al.symoff;
        al.sym_end = al.sym_start + function->size;
        al.sym_binding = (u8)symbol_binding(function);
    }
    return al;
}

static const AddressLocation *resolve_ip(void *ctx)
{
    DlfilterContext *context = ctx;
    Worker *worker = context->worker;
    if (!worker)
        return NULL;
    comm_write(worker->stacks.thread.comm, worker->sample.tid, g_string_truncate(context->comm, 0));
    context->ip = describe(context, worker_sample_frame(worker));
    context->ip.filtered = context->is_filtered;
    context->ip.comm = context->comm->str;
    return &context->ip;
}

static const AddressLocation *resolve_addr(void *ctx)
{
    DlfilterContext *context = ctx;
    if (!context->worker || !context->sample.addr_correlates_sym)
        return NULL;
    context->address = describe(context, worker_address_frame(context->worker));
    return &context->address;
}

static char **args(void *ctx, int *count)
{
    const DlfilterContext *context = ctx;
    if (count)
        *count = (int)context->arguments->len;
    return (char **)context->arguments->pdata;
}

static __s32 resolve_address(void *ctx, __u64 address, AddressLocation *al)
{
    const DlfilterContext *context = ctx;
    if (!context->worker || !al)
        return -1;
    /* A filter that was built for an older perf has a shorter struct. */
    AddressLocation found =
        describe(context, stack_reader_frame_anywhere(&context->worker->stacks, address));
    found.size = al->size;
    memcpy(al, &found, MIN(al->size, sizeof found));
    return 0;
}

static Bytes code_from(const Worker *worker, Frame frame, u32 most)
{
    u64 first;
    const Bytes around = executed_code_around(
        catalog_binary(worker->session->catalog, frame.binary), frame.offset, &first);
    const u64 at = frame.offset - first;
    return at < around.size ? bytes_of(around.data + at, MIN(around.size - at, most)) : (Bytes){0};
}

static const __u8 *insn(void *ctx, __u32 *length)
{
    Worker *worker = ((DlfilterContext *)ctx)->worker;
    if (!length)
        return NULL;
    *length = 0;
    if (!worker)
        return NULL;
    const Frame frame = worker_sample_frame(worker);
    const Binary *binary = catalog_binary(worker->session->catalog, frame.binary);
    const Bytes code = instruction_bytes(binary, frame.offset, worker_flow_detail(worker).size);
    *length = (u32)code.size;
    return code.size ? code.data : NULL;
}

static const char *srcline(void *ctx, __u32 *line)
{
    Worker *worker = ((DlfilterContext *)ctx)->worker;
    if (!worker || !line)
        return NULL;
    const Scope *scope = worker_sample_location(worker)->scopes;
    *line = scope->line;
    return scope->file;
}

static struct perf_event_attr *attr(void *ctx)
{
    DlfilterContext *context = ctx;
    if (!context->worker)
        return NULL;
    context->attr = attr_encode(&context->worker->event->attr);
    return (struct perf_event_attr *)&context->attr;
}

static __s32 object_code(void *ctx, __u64 ip, void *buffer, __u32 length)
{
    Worker *worker = ((DlfilterContext *)ctx)->worker;
    const Bytes code = worker ? code_from(worker, stack_reader_frame_anywhere(&worker->stacks, ip),
                                          MIN(length, INT32_MAX))
                              : (Bytes){0};
    if (!code.data)
        return -1;
    memcpy(buffer, code.data, code.size);
    return (__s32)code.size;
}

/* The session owns all that a location points to. */
static void al_cleanup(G_GNUC_UNUSED void *ctx, G_GNUC_UNUSED AddressLocation *al)
{
}

const struct perf_dlfilter_fns dlfilter_calls = {
    .resolve_ip = resolve_ip,
    .resolve_addr = resolve_addr,
    .args = args,
    .resolve_address = resolve_address,
    .insn = insn,
    .srcline = srcline,
    .attr = attr,
    .object_code = object_code,
    .al_cleanup = al_cleanup,
};
