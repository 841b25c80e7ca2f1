#include "events/syscalls/data_text.h"

#include "base/text.h"

enum { LARGEST_VALUE = 4096 };

typedef struct {
    const CallData *call;
    Moment moment;
    u64 bytes_left; /* of those that the call put in its buffers */
    GString *out;
} DataWriter;

static bool write_target(DataWriter *writer, const Pointer *pointer, u64 address, u64 count);

static bool read_number(const CallData *call, Moment moment, u64 address, u32 size, u64 *number)
{
    const Bytes bytes = call_memory_read(call->memory, moment, address, size);
    if (bytes.size == size)
        *number = load_unsigned(bytes.data, size, call->style.swap);
    return bytes.size == size;
}

/* The kernel may replace a buffer's size with the size that it would have needed. */
static bool read_count(const DataWriter *writer, u64 address, u32 size, u64 *count)
{
    u64 room, used;
    if (!read_number(writer->call, ON_ENTRY, address, size, &room) ||
        !read_number(writer->call, writer->moment, address, size, &used))
        return false;
    *count = MIN(room, used);
    return true;
}

static void write_pointer_member(DataWriter *writer, const DataType *structure, u64 start,
                                 const DataMember *member, u64 address)
{
    const Pointer *pointer = &member->pointer;
    const DataMember *counter = &structure->members[pointer->count];
    u64 count = 1;
    if (address && pointer->target &&
        (pointer->counted == NOT_ARRAY ||
         read_count(writer, start + counter->offset, counter->type->size, &count)) &&
        write_target(writer, pointer, address, count))
        return;
    g_string_append_printf(writer->out, address ? "%#" PRIx64 : "NULL", address);
}

static void write_value(DataWriter *writer, const DataType *type, u64 address, Bytes bytes)
{
    const CallData *call = writer->call;
    GString *out = writer->out;
    if (type->kind != DATA_STRUCTURE)
        return scalar_write(type, bytes, &call->style, out);
    text_char(out, '{');
    for (u32 i = 0; i < type->member_count; i++) {
        const DataMember *member = &type->members[i];
        const Bytes own = bytes_slice(bytes, member->offset, member->type->size);
        if (!own.data || (member->is_result && writer->moment == ON_ENTRY))
            continue;
        text_add(out, i ? ", " : "");
        if (!call->omits_member_names) {
            text_add(out, member->name);
            text_char(out, '=');
        }
        if (member->type->kind == DATA_POINTER)
            write_pointer_member(writer, type, address, member,
                                 load_unsigned(own.data, own.size, call->style.swap));
        else
            write_value(writer, member->type, address + member->offset, own);
    }
    text_add(out, type->omits_members ? ", ...}" : "}");
}

static bool write_buffer(DataWriter *writer, u64 address, u64 size)
{
    size = MIN(size, writer->bytes_left);
    writer->bytes_left -= size;
    const Bytes bytes =
        call_memory_read(writer->call->memory, writer->moment, address, MIN(size, SHOWN_BYTES));
    if (size && !bytes.size)
        return false;
    if (writer->call->omits_quotes && size)
        bytes_write_escaped(bytes, ",)", writer->out);
    else
        bytes_write_quoted(bytes, writer->out);
    text_add(writer->out, bytes.size < size ? "..." : "");
    return true;
}

static bool write_array(DataWriter *writer, const DataType *type, u64 address, u64 count)
{
    const Bytes bytes = call_memory_read(writer->call->memory, writer->moment, address,
                                         MIN(count, SHOWN_ELEMENTS) * type->size);
    const size_t shown = bytes.size / type->size;
    if (count && !shown)
        return false;
    text_char(writer->out, '[');
    for (size_t i = 0; i < shown; i++) {
        text_add(writer->out, i ? ", " : "");
        write_value(writer, type, address + i * type->size,
                    bytes_slice(bytes, i * type->size, type->size));
    }
    text_add(writer->out, shown < count ? ", ...]" : "]");
    return true;
}

static bool write_target(DataWriter *writer, const Pointer *pointer, u64 address, u64 count)
{
    const DataType *type = pointer->target;
    const u64 word = writer->call->style.word_size;
    if (type->kind == DATA_BYTES)
        return write_buffer(writer, address, count);
    if (type->kind < DATA_BYTES && pointer->counted != NOT_ARRAY)
        return write_array(writer, type, address, count);
    if (count > LARGEST_VALUE)
        return false;
    const u64 size =
        type->kind == DATA_FD_SET ? (count + 8 * word - 1) / (8 * word) * word : count * type->size;
    const Bytes bytes = call_memory_read(writer->call->memory, writer->moment, address, size);
    if (!size || bytes.size < size)
        return false;
    write_value(writer, type, address, bytes);
    return true;
}

static bool write_argument(const CallData *call, u32 argument, Moment moment, GString *out)
{
    const Parameter *parameters = call->syscall->parameters;
    const Pointer *pointer = &parameters[argument].pointer;
    DataWriter writer = {.call = call,
                         .moment = moment,
                         .bytes_left = moment == ON_EXIT ? (u64)call->result : UINT64_MAX,
                         .out = out};
    u64 count = pointer->counted == COUNT_FIXED       ? pointer->count
                : pointer->counted == COUNT_IN_RESULT ? (u64)call->result
                                                      : 1;
    if (pointer->counted == COUNT_IN_SIBLING)
        count = narrow(call->arguments[pointer->count],
                       parameters[pointer->count].format == AS_SIZE ? 64 : 32, false);
    return (pointer->counted != COUNT_BEHIND_SIBLING ||
            read_count(&writer, call->arguments[pointer->count], sizeof(i32), &count)) &&
           write_target(&writer, pointer, call->arguments[argument], count);
}

static bool was_filled(const CallData *call, Direction direction)
{
    enum { RESTART_WITH_TIME_LEFT = 516 };
    if (!call->has_ended || direction == READ_BY_KERNEL)
        return false;
    return direction == FILLED_IF_INTERRUPTED ? call->result == -RESTART_WITH_TIME_LEFT
                                              : call->result >= (direction == FILLED_IF_POSITIVE);
}

/* "BEFORE => AFTER", or only the first if they are the same. */
static bool write_change(const CallData *call, u32 argument, GString *out)
{
    static const char arrow[] = " => ";
    const size_t start = out->len;
    if (!write_argument(call, argument, ON_ENTRY, out))
        return false;
    const size_t end = out->len;
    text_add(out, arrow);
    if (!write_argument(call, argument, ON_EXIT, out))
        text_char(out, '?');
    else if (bytes_equal(bytes_of(out->str + start, end - start),
                         bytes_of_string(out->str + end + strlen(arrow))))
        g_string_truncate(out, end);
    return true;
}

bool call_data_write(const CallData *call, u32 argument, GString *out)
{
    const Pointer *pointer = &call->syscall->parameters[argument].pointer;
    const bool is_filled = was_filled(call, pointer->direction);
    if (!pointer->target || !call->arguments[argument])
        return false;
    if (pointer->direction == READ_AND_FILLED && is_filled && !pointer->target->has_results)
        return write_change(call, argument, out);
    return (is_filled && write_argument(call, argument, ON_EXIT, out)) ||
           (pointer_is_read(pointer) && write_argument(call, argument, ON_ENTRY, out));
}
