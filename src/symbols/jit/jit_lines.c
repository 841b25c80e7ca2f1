#include "symbols/jit/jit_lines.h"

#include "base/intern.h"
#include "perfdata/pack.h"

#include <dwarf.h>

enum { DWARF_VERSION = 4 };

#define PACK(out, ...) pack_bytes(out, (const u8[]){__VA_ARGS__}, sizeof((const u8[]){__VA_ARGS__}))

/* SLEB128. For a number from 0 to 2^63 - 1, this is also valid ULEB128. */
static void pack_leb128(GByteArray *out, i64 value)
{
    for (; value < -64 || value >= 64; value >>= 7)
        PACK(out, (u8)(value | 0x80));
    PACK(out, (u8)(value & 0x7f));
}

static void pack_string(GByteArray *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

static void pack_with_length(GByteArray *out, const GByteArray *content)
{
    pack_u32(out, content->len);
    pack_bytes(out, content->data, content->len);
}

static void pack_address(GByteArray *program, u64 address)
{
    PACK(program, 0, 1 + sizeof address, DW_LNE_set_address);
    pack_u64(program, address);
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(((const JitLine *)a)->offset, ((const JitLine *)b)->offset);
}

static void pack_sequence(const JitFunction *function, InternTable *files, GByteArray *program)
{
    g_autoptr(GArray) entries = jit_lines_read(function->lines);
    array_sort_if_needed(entries, compare_offsets);
    const guint start = program->len;
    i64 line = 1;
    FOR_EACH(JitLine, entry, entries) {
        if (entry->offset >= function->symbol.size)
            break;
        /* An empty name would end the file table. */
        const Bytes name = entry->file.size ? entry->file : bytes_of_string("??");
        u32 *number = intern(files, name.data, name.size);
        *number = *number ?: intern_values(files)->len;
        pack_address(program, function->symbol.start + entry->offset);
        PACK(program, DW_LNS_set_file);
        pack_leb128(program, *number);
        PACK(program, DW_LNS_advance_line);
        pack_leb128(program, entry->line - line);
        PACK(program, DW_LNS_copy);
        line = entry->line;
    }
    if (program->len > start) {
        pack_address(program, function->symbol.start + function->symbol.size);
        PACK(program, 0, 1, DW_LNE_end_sequence);
    }
}

static void pack_line_table(const JitDump *dump, GByteArray *out)
{
    g_autoptr(InternTable) files = intern_table_new(sizeof(u32));
    g_autoptr(GByteArray) program = g_byte_array_new();
    FOR_EACH(JitFunction, function, dump->functions)
        pack_sequence(function, files, program);

    g_autoptr(GByteArray) header = g_byte_array_new();
    PACK(header, 1, 1, 1, 0, 1); /* steps of one; special opcodes are unused */
    PACK(header, DW_LNS_set_isa + 1, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0,
         1);         /* standard opcodes' operand counts */
    PACK(header, 0); /* no folders */
    FOR_EACH_POINTER(u32, number, intern_values(files)) {
        pack_string(header, (const char *)intern_key(files, number).data);
        PACK(header, 0, 0, 0);
    }
    PACK(header, 0);

    g_autoptr(GByteArray) table = g_byte_array_new();
    pack_bytes(table, &(u16){DWARF_VERSION}, sizeof(u16));
    pack_with_length(table, header);
    pack_bytes(table, program->data, program->len);
    pack_with_length(out, table);
}

void jit_lines_pack(const JitDump *dump, u64 end, GByteArray *abbrev, GByteArray *info,
                    GByteArray *line)
{
    PACK(abbrev, 1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_name, DW_FORM_string, DW_AT_low_pc,
         DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0, 0);

    g_autoptr(GByteArray) unit = g_byte_array_new();
    pack_bytes(unit, &(u16){DWARF_VERSION}, sizeof(u16));
    pack_u32(unit, 0);
    PACK(unit, sizeof(u64), 1);
    pack_string(unit, "jit");
    pack_u64(unit, JIT_FIRST_OFFSET);
    pack_u64(unit, end);
    pack_u32(unit, 0);
    pack_with_length(info, unit);
    pack_line_table(dump, line);
}
