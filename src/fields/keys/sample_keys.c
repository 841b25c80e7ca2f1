#include "fields/keys/sample_keys.h"

#include "base/text.h"
#include "fields/place_text.h"
#include "perfdata/topology.h"

PUBLIC_FIELD_WRITER(write_parent)
{
    text_add(out, input->context->parent ?: "[other]");
}

PUBLIC_FIELD_WRITER(write_comm_without_digits)
{
    g_autoptr(GString) comm = g_string_new(NULL);
    comm_write(input->context->comm, input->context->tid, comm);
    for (const char *at = comm->str; *at;) {
        const size_t digits = strspn(at, G_CSET_DIGITS);
        if (digits)
            text_add(out, "<N>");
        else
            text_char(out, *at);
        at += digits ?: 1;
    }
}

PUBLIC_FIELD_WRITER(write_cgroup)
{
    if (field_is_recorded(field, &input->event->attr))
        text_add(out, model_cgroup_path(input->model, field_value(field, input)) ?: "[unknown]");
    else
        text_add(out, "N/A");
}

PUBLIC_FIELD_WRITER(write_cgroup_namespace)
{
    const NamespaceId id = input->context->cgroup_namespace;
    g_string_append_printf(out, "%u/0x%x", id.device, id.inode);
}

i32 cpu_socket(const GArray *places, i32 cpu)
{
    return (u32)cpu < places->len ? g_array_index(places, CpuPlace, cpu).socket : -1;
}

i64 socket_of(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    return cpu_socket(input->cpu_places, input->context->cpu);
}

PUBLIC_FIELD_WRITER(write_socket)
{
    const i64 socket = socket_of(field, input);
    if (socket < 0)
        text_add(out, "N/A");
    else
        text_zero_padded(out, (u64)socket, 3);
}

i64 binary_size_of(G_GNUC_UNUSED const Field *field, const FieldInput *input)
{
    const Binary *binary = input->place->location->binary;
    return binary_is_file(binary) ? (i64)binary_image(binary).size : 0;
}

Mean measure_number(const Field *field, const FieldInput *input)
{
    return field_is_recorded(field, &input->event->attr)
               ? (Mean){.sum = (double)field_value(field, input), .count = 1}
               : (Mean){0};
}
