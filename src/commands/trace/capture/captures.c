#include "commands/trace/capture/captures.h"

enum { OWN_WRITE = 1, OWN_STRINGS, GETNAME, PROBED_INPUT, PROBED_OUTPUT, PROBED_SOCKADDR };
enum { BYTES, ADDRESS, SIZE, READABLE };

/* The probes are those of copy_probes.c. */
static const TraceSpec specs[] = {
    {"syscalls:sys_enter_write", OWN_WRITE, {"__buf_val", "buf", "count"}},
    {"syscalls:sys_enter_pwrite64", OWN_WRITE, {"__buf_val", "buf", "count"}},
    {"syscalls:sys_enter_*", OWN_STRINGS},
    {"*:vfs_getname*", GETNAME, {"pathname", "uptr"}},
    {"perch_*:copy_in_*", PROBED_INPUT, {"b0", "address", "size", "readable"}},
    {"perch_*:copy_out_*", PROBED_OUTPUT, {"bytes|b0", "address", "size"}},
    {"perch_*:copy_sockaddr", PROBED_SOCKADDR, {"bytes", NULL, "size"}},
    {0},
};

/* A field "__NAME_val" is a copy of the string that the field NAME points at. */
Capture capture_bind(const Tracepoint *tracepoint)
{
    Capture capture = {.binding = trace_bind(specs, tracepoint)};
    TraceField *fields = capture.binding.fields;
    /* The fields from b0 on are one byte each. */
    if (g_strcmp0(fields[BYTES].name, "b0") == 0)
        fields[BYTES].size =
            g_array_index(tracepoint->fields, TraceField, tracepoint->fields->len - 1).offset + 1 -
            fields[BYTES].offset;
    if (capture.binding.kind == GETNAME && fields[BYTES].is_string)
        capture.strings[capture.string_count++] =
            (StringFields){.text = fields[BYTES], .address = fields[ADDRESS]};
    if (capture.binding.kind != OWN_STRINGS)
        return capture;
    FOR_EACH(TraceField, field, tracepoint->fields) {
        if (!g_pattern_match_simple("__*_val", field->name) ||
            capture.string_count == MOST_ARGUMENTS)
            continue;
        g_autofree char *name =
            g_strndup(field->name + strlen("__"), strlen(field->name) - strlen("___val"));
        capture.strings[capture.string_count++] =
            (StringFields){.text = *field, .address = tracepoint_field(tracepoint, name)};
    }
    return capture;
}

static void add_strings(const Capture *capture, Tracee *tracee, Bytes raw)
{
    for (u32 i = 0; i < capture->string_count; i++) {
        const StringFields *fields = &capture->strings[i];
        const u64 address = trace_field_number(&fields->address, raw);
        const Bytes text = trace_field_text(&fields->text, raw);
        /* A string that the kernel could not read has no bytes, not even a NUL. */
        if (trace_field_bytes(&fields->text, raw).size && (address || !fields->address.name) &&
            tracee->texts->len < 2 * MOST_ARGUMENTS)
            ARRAY_ADD(CapturedString, tracee->texts, .address = address,
                      .text = g_ref_string_new_len((const char *)text.data, (gssize)text.size));
    }
}

/* The argument that a probe's copy is of; 0 if it is of something else that the call touched. */
static u64 argument_for(const Call *call, const TraceBinding *binding, u64 address)
{
    for (u32 i = 0; i < call->syscall->parameter_count; i++) {
        const DataType *type = call->syscall->parameters[i].pointer.target;
        if (type && (binding->kind == PROBED_SOCKADDR ? type->kind == DATA_SOCKET_ADDRESS
                                                      : call->arguments[i] == address))
            return call->arguments[i];
    }
    return 0;
}

static void add_memory(const TraceBinding *binding, Tracee *tracee, Bytes raw)
{
    u64 address = trace_binding_number(binding, ADDRESS, raw);
    const i64 size = (i64)trace_binding_number(binding, SIZE, raw);
    Bytes bytes = trace_field_bytes(&binding->fields[BYTES], raw);
    bytes.size = MIN(bytes.size, (u64)MAX(size, 0));
    if (binding->kind != OWN_WRITE)
        address = argument_for(&tracee->call, binding, address);
    if (binding->kind == PROBED_INPUT) {
        const u64 readable = trace_field_bytes(&binding->fields[READABLE], raw).size;
        const u64 rest_of_page = SMALLEST_PAGE - address % SMALLEST_PAGE;
        bytes.size = readable ? MIN(bytes.size, MAX(readable, rest_of_page)) : 0;
    }
    if (address)
        call_memory_add(&tracee->memory, binding->kind == PROBED_OUTPUT ? ON_EXIT : ON_ENTRY,
                        address, bytes);
}

/* A call's own tracepoint may fire before or after raw_syscalls:sys_enter. A probe's hit outside
 * any call belongs to a call that was filtered out. */
void capture_apply(const Capture *capture, Tracee *tracee, Bytes raw)
{
    const int kind = capture->binding.kind;
    if (!tracee->call.syscall && kind != OWN_WRITE && kind != OWN_STRINGS)
        return;
    if (kind == OWN_STRINGS || kind == GETNAME)
        add_strings(capture, tracee, raw);
    else
        add_memory(&capture->binding, tracee, raw);
}

void capture_stack(Tracee *tracee, Moment moment, const Sample *sample, const Arch *arch)
{
    const Syscall *syscall = tracee->call.syscall;
    u64 sp;
    if (!sample->stack.size || !arch ||
        !(moment == ON_ENTRY ? syscall->needs_entry_memory : syscall->needs_exit_memory))
        return;
    /* The kernel keeps a 32-bit program's registers under its own numbers. */
    if (sample_register(&sample->user_registers, arch->sampled_as[arch->sp], &sp))
        call_memory_add(&tracee->memory, moment, sp, sample->stack);
}
