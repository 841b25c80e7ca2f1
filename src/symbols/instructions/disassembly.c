#include "symbols/instructions/disassembly.h"

#include "arch/arch.h"
#include "base/error.h"
#include "base/file/file.h"
#include "base/os/thread.h"
#include "base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <gelf.h>
#include <sys/mman.h>

static void add_section(Elf *elf, Bytes contents, GElf_Shdr header)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return;
    *data = (Elf_Data){.d_buf = (void *)contents.data,
                       .d_type = ELF_T_BYTE,
                       .d_version = EV_CURRENT,
                       .d_size = contents.size,
                       .d_align = 1};
    gelf_update_shdr(section, &header);
}

static bool write_image(int fd, const Code *code)
{
    static const char names[] = "\0.text";
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    GElf_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, code->class, code->byte_order},
        .e_type = ET_EXEC,
        .e_machine = code->machine,
        .e_version = EV_CURRENT,
        .e_flags = code->flags,
        .e_shstrndx = 2};
    gelf_newehdr(elf, code->class);
    add_section(elf, bytes_view(code->bytes),
                (GElf_Shdr){.sh_name = 1,
                            .sh_type = SHT_PROGBITS,
                            .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                            .sh_addr = code->address});
    add_section(elf, bytes_of(names, sizeof names), (GElf_Shdr){.sh_type = SHT_STRTAB});
    const bool is_written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
    elf_end(elf);
    return is_written;
}

static char *run_objdump(const Disassembler *disassembler, const Code *code, GError **error)
{
    auto_fd image = memfd_create("code", 0);
    if (image < 0 || !write_image(image, code))
        return fail_null(error, image < 0 ? error_kind(errno) : ERROR_SYSTEM,
                         "cannot hand its code to objdump: %s",
                         image < 0 ? g_strerror(errno) : elf_errmsg(-1));
    const char *program = disassembler->objdump ?: "objdump", *style = disassembler->style;
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", image);
    const char *words[] = {program, "-d", "-z", "--no-show-raw-insn", path, style ? "-M" : NULL,
                           style,   NULL};
    g_autofree char *text = NULL, *complaint = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, thread_allow_signals,
                      NULL, &text, &complaint, &status, NULL))
        return fail_null(error, ERROR_NOT_FOUND,
                         "cannot run %s (install binutils, or give --objdump)", program);
    if (status)
        return fail_null(error, ERROR_SYSTEM,
                         "%s failed: %s (for another processor's code, install binutils-multiarch, "
                         "or give --objdump)",
                         program, g_strdelimit(g_strstrip(complaint), "\n", ' '));
    return g_steal_pointer(&text);
}

static size_t match_length(const char *text, const char *const *words)
{
    for (; words && *words; words++)
        if (g_str_has_prefix(text, *words))
            return strlen(*words);
    return 0;
}

static Flow flow_of(const Assembly *assembly, const char *text)
{
    for (size_t length; (length = match_length(text, assembly->prefixes));)
        text += length + strspn(text + length, " ");
    /* objdump pads some mnemonics. */
    const int length = (int)strcspn(text, " ");
    const char *operands = text + length + strspn(text + length, " ");
    g_autofree char *plain =
        g_strdup_printf("%.*s%s%s", length, text, *operands ? " " : "", operands);
    return fnmatch(assembly->returns, plain, FNM_EXTMATCH) == 0 ? FLOW_RETURN
           : fnmatch(assembly->calls, plain, FNM_EXTMATCH) == 0 ? FLOW_CALL
           : fnmatch(assembly->jumps, plain, FNM_EXTMATCH) == 0 ? FLOW_JUMP
                                                                : FLOW_ON;
}

/* Returns the last word's value if it is a bare address, and removes its "0x", as objdump would. */
static u64 take_address(char *text)
{
    char *word = strrchr(text, ' '), *end = NULL;
    const u64 address =
        word && g_str_has_prefix(word, " 0x") ? g_ascii_strtoull(word, &end, 16) : 0;
    if (!address || *end)
        return 0;
    memmove(word + 1, word + 3, strlen(word + 3) + 1);
    return address;
}

static Disassembled parse_instruction(const Arch *arch, char *text, Arena *arena)
{
    Disassembled instruction = {0};
    char *own_name = strstr(text, " <.text");
    if (own_name)
        *own_name = '\0';
    g_strdelimit(g_strstrip(text), "\t", ' ');
    if (arch) {
        const Assembly *assembly = &arch->assembly;
        char *comment = strstr(text, assembly->comment);
        instruction.flow = flow_of(assembly, text);
        if (comment && !assembly->comment_has_address && instruction.flow)
            *comment = '\0'; /* it only lists the condition's aliases */
        if (instruction.flow || (comment && assembly->comment_has_address))
            instruction.reference = take_address(g_strchomp(text));
    }
    instruction.text = text_printable(arena, text);
    return instruction;
}

GArray *disassemble(const Disassembler *disassembler, const Code *code, Arena *arena,
                    GError **error)
{
    if (code->machine == EM_ARM && !disassembler->style)
        return fail_null(error, ERROR_UNSUPPORTED,
                         "it may be Arm or Thumb code (give -M force-thumb, or -M "
                         "no-force-thumb)");
    g_autofree char *text = run_objdump(disassembler, code, error);
    if (!text)
        return NULL;
    g_autoptr(GArray) instructions = ARRAY_OF(Disassembled);
    u64 least = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *end;
        const u64 address = g_ascii_strtoull(line, &end, 16), offset = address - code->address;
        if (end == line || *end != ':' || offset < least || offset >= g_bytes_get_size(code->bytes))
            continue;
        Disassembled instruction =
            parse_instruction(arch_of_machine(code->machine), end + 1, arena);
        instruction.address = address;
        g_array_append_val(instructions, instruction);
        least = offset + 1;
    }
    return instructions->len ? g_steal_pointer(&instructions)
                             : fail_null(error, ERROR_SYSTEM, "objdump printed no instructions");
}
