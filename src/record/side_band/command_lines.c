#include "record/side_band/command_lines.h"

#include "perfdata/pack.h"
#include "system/process.h"

/* The kernel writes the record of an exec before the program has its arguments. */
enum { MOST_ATTEMPTS = 16 };

typedef struct {
    char name[RECORDED_COMM_SIZE];
    unsigned attempts;
} UnreadProgram;

struct CommandLines {
    const Event *first;
    GHashTable *unread; /* UnreadProgram, by pid */
};

CommandLines *command_lines_new(const Event *first)
{
    CommandLines *lines = g_new(CommandLines, 1);
    *lines =
        (CommandLines){.first = first, .unread = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return lines;
}

void command_lines_free(CommandLines *lines)
{
    g_hash_table_unref(lines->unread);
    g_free(lines);
}

void command_lines_handle_record(CommandLines *lines, const Record *record, u64 time)
{
    CommRecord comm;
    if (record->type != PERF_RECORD_COMM || !record_decode_comm(record, &comm) ||
        comm.pid != comm.tid)
        return;
    void *key = GINT_TO_POINTER(comm.pid);
    if (!time || record_is_exec(record))
        g_hash_table_insert(lines->unread, key, g_new0(UnreadProgram, 1));
    UnreadProgram *program = g_hash_table_lookup(lines->unread, key);
    if (program)
        g_strlcpy(program->name, comm.name, sizeof program->name);
}

/* False if it is worth trying again. Another name means that a later exec is yet to be seen. */
static bool read_program(const CommandLines *lines, pid_t pid, UnreadProgram *program, u64 time,
                         GByteArray *out)
{
    g_autoptr(GBytes) arguments = process_read_arguments(pid);
    g_autofree char *name = process_read_comm(pid);
    if (!name)
        return true;
    if (!bytes_view(arguments).size || !g_str_has_prefix(name, program->name))
        return ++program->attempts == MOST_ATTEMPTS;
    pack_comm(
        out, lines->first,
        &(CommRecord){
            .pid = pid, .tid = pid, .name = program->name, .arguments = bytes_view(arguments)});
    pack_set_time(out, lines->first, time);
    return true;
}

void command_lines_read(CommandLines *lines, u64 time, GByteArray *out)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lines->unread);
    for (void *pid, *program; g_hash_table_iter_next(&iterator, &pid, &program);)
        if (read_program(lines, GPOINTER_TO_INT(pid), program, time, out))
            g_hash_table_iter_remove(&iterator);
}
